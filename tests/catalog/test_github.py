import json
from pathlib import Path

import pytest

from tangle_lang.catalog.github import DATA, events, payload_type
from tangle_lang.catalog.providers import PROVIDERS


def at(event, path, *actions):
    found = payload_type(event, actions)
    for step in path.split("."):
        found = found and (found.element() if step == "[]" else found.field(step))
    return found


def test_events_are_spelt_as_in_the_header():
    assert events()["issue_comment"] == ("created", "deleted", "edited")
    assert "ready_for_review" in events()["pull_request"]
    assert "sub_issue_added" in events()["sub_issues"]
    assert events()["push"] == events()["repository_dispatch"] == ()
    assert payload_type("pull-request") is None


@pytest.mark.parametrize(
    ("event", "path", "expected"),
    [
        ("issues", "issue.number", "number"),
        ("issues", "issue.body", "string | null"),
        ("issues", "issue.labels.[].name", "string"),
        ("issue_comment", "issue.pull_request.url", "string | null"),
        ("pull_request", "pull_request.head.repo.owner.login", "string"),
        ("pull_request", "pull_request.draft", "boolean"),
        ("push", "commits.[].added", "string[]"),
        ("create", "ref_type", '"branch" | "tag"'),
        ("repository_dispatch", "action", "string"),
        ("repository_dispatch", "client_payload.any.thing", "any"),
        ("workflow_dispatch", "inputs.version", "any"),
        ("deployment", "deployment.payload.region", "any"),
        ("push", "repository.custom_properties.team", "any"),
        # Real payloads have these, and GitHub's description does not.
        ("security_advisory", "security_advisory.cve_id", "string | null"),
        ("check_run", "check_run.check_suite.deployment.id", "number"),
        ("issue_comment", "pull_request", "None"),
        ("issues", "issue.titel", "None"),
        ("push", "action", "None"),
    ],
)
def test_paths(event, path, expected):
    assert str(at(event, path)) == expected


def test_sub_actions_choose_the_fields():
    assert at("issues", "label", "opened") is None
    assert str(at("issues", "label.name", "opened", "labeled")) == "string"
    assert {"issue", "label"} <= set(payload_type("issues", ("opened", "labeled")).fields)
    assert at("issues", "action", "opened", "labeled").values == ("labeled", "opened")
    assert at("issues", "action", "openned").values == events()["issues"]


def test_equal_arguments_give_one_type():
    assert payload_type("issues", ("opened", "edited")) is payload_type(
        "issues", ("edited", "opened")
    )


@pytest.mark.parametrize("event", events())
def test_every_payload_can_be_walked(event):
    for action in events()[event]:
        assert at(event, "action", action).values == (action,)
        assert str(at(event, "repository.full_name", action)) == "string"
    waiting = [payload_type(event)]
    for _ in range(4):
        inner = {found for each in waiting for found in (*each.fields.values(), each.item)}
        waiting = inner - {None}
        assert all(each.kinds for each in waiting)


def test_each_event_has_one_small_file():
    files = {path.stem: path for path in Path(DATA, "events").iterdir()}
    assert files.keys() == json.loads(Path(DATA, "index.json").read_text()).keys()
    assert max(path.stat().st_size for path in files.values()) < 20_000


def test_other_providers():
    assert [name for name in PROVIDERS if PROVIDERS[name].closed] == ["email", "telegram"]
    assert PROVIDERS["email"].events == ("email.received",)
    assert "invoice.paid" in PROVIDERS["stripe"].events
    assert "hellosign.signature_request_all_signed" in PROVIDERS["hellosign"].events
    assert len(PROVIDERS["telegram"].events) == 23
