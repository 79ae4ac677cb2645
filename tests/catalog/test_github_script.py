"""The generator of the payload types, run on a miniature description."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "github_payloads.py"
TEXT = {"type": "string"}


def thing(title=None, **properties):
    return {"type": "object", "properties": properties, **({"title": title} if title else {})}


def requiring(names, schema):
    return {**schema, "required": names}


def enum(*values):
    return {"type": "string", "enum": values}


def hook(operation, schema):
    content = {"application/json": {"schema": {"$ref": f"#/components/schemas/{schema}"}}}
    return {"post": {"operationId": operation, "requestBody": {"content": content}}}


ISSUE = thing(
    state=enum("open", "closed"),
    reason=enum("done"),
    unseen=enum("x"),
    closed_at={"type": "null"},
    user=thing("User", login=TEXT),
)
DESCRIPTION = {
    "webhooks": {"a": hook("sub-issues/added", "added"), "b": hook("push", "push")},
    "components": {
        "schemas": {
            "added": requiring(
                ["issue"], thing(issue=requiring(["state", "reason", "user"], ISSUE))
            ),
            "push": thing(pusher=thing("Simple User", id={"type": "integer"})),
        }
    },
}
EXAMPLE = {"action": "added", "issue": {"state": "open", "reason": "spam", "pin": {"by": ["x"]}}}


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    folder = tmp_path_factory.mktemp("github")
    package = {"name": "@octokit/x", "version": "1.2.3", "license": "MIT"}
    files = {
        "openapi-webhooks/generated/api.github.com.json": DESCRIPTION,
        "openapi-webhooks/generated/ghec.json": DESCRIPTION,
        "openapi-webhooks/package.json": package,
        "openapi-webhooks/LICENSE": "Permission is granted",
        "webhooks-examples/package.json": package,
        "webhooks-examples/api/index.json": [{"name": "sub_issues", "examples": [EXAMPLE]}],
    }
    for name, content in files.items():
        path = folder / "@octokit" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(content))
    subprocess.run([sys.executable, SCRIPT, folder, "--output", folder / "out"], check=True)
    return folder / "out"


def test_index_and_credit(output):
    assert json.loads((output / "index.json").read_text()) == {"push": [], "sub_issues": ["added"]}
    assert "@octokit/x 1.2.3 (MIT)" in (output / "NOTICE").read_text()


def test_copies_of_an_object_are_pooled(output):
    shared = json.loads((output / "shared.json").read_text())
    assert shared == {"user": {"id": "number", "login": "string"}}


def test_examples_add_fields_and_decide_which_enums_stay(output):
    records = json.loads((output / "events" / "sub_issues.json").read_text())
    assert records["sub_issues/.issue"] == {
        "closed_at": "any",
        "pin": "sub_issues/.issue.pin",
        "reason": "string",
        "state": "=closed|=open",
        "unseen": "string",
        "user": "user",
    }
    assert records["sub_issues/.issue.pin"] == {"*": "any", "by": "string[]"}


def test_only_what_is_required_and_never_seen_missing_is_sure(output):
    records = json.loads((output / "sure.json").read_text())
    assert records["push/"] == {}
    issue = records[records["sub_issues/added"]["issue"]]
    assert issue == {"reason": "string", "state": "string"}
