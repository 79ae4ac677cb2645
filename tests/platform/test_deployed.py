import pytest

from stand_ins import KEY, refusal
from support import workflow
from tangle_lang.base.source import Source
from tangle_lang.platform import workflows
from tangle_lang.platform.errors import PlatformError
from tangle_lang.syntax.loader import load

TEXT = workflow("- agent.run: { profile: p, prompt: go }")
ERRORS = [{"path": "do.0", "message": "No"}]


@pytest.mark.parametrize(
    ("reply", "found"),
    [
        ({"json": {"valid": True, "errors": []}}, []),
        ({"json": {"valid": False, "errors": ERRORS}, "status": 1}, [("do.0", "No")]),
        ({"json": {"valid": False, "errors": ["No"]}, "status": 65}, [("", "No")]),
        (refusal("WORKFLOW_INVALID", 65, details={"errors": ERRORS}), [("do.0", "No")]),
        (refusal("BAD_REQUEST", 1, details={"errors": ERRORS}), [("do.0", "No")]),
    ],
)
def test_the_platforms_verdict(platform, reply, found):
    platform.answer({"workflows validate": reply})
    assert workflows.validate(Source(TEXT)) == found
    (entry,) = platform.log
    assert (entry["arguments"][3:], entry["files"]) == (["--structural", "--json"], [TEXT])


@pytest.mark.parametrize("reply", [refusal("AUTH", 77), {"json": {}}, {"status": 1}])
def test_no_verdict_is_not_a_pass(platform, reply):
    platform.answer({"workflows validate": reply})
    with pytest.raises(PlatformError):
        workflows.validate(Source(TEXT))


@pytest.mark.parametrize("command", [("validate", "--platform"), ("diff", "wf_1")])
def test_the_key_is_hidden_if_tangle_repeats_it(platform, command):
    platform.answer({"workflows": refusal("AUTH", 77, message=f"{KEY} has expired")})
    (platform.folder / "w.yml").write_text(TEXT)
    done = platform.command(*command, "w.yml")
    assert (done.returncode, "******** has expired" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("path", "marked"),
    [
        ("do.0.agent.run.prompt", "go"),
        ('$.do[0]["agent.run"].prompt', "go"),
        ("/do/0/agent.run/absent", "agent.run"),
        ("on.0.webhook", "webhook"),
        ("", "n"),
    ],
)
def test_an_error_is_placed(path, marked):
    source = Source(TEXT)
    assert source[workflows.Objection(path, "").place_in(load(source).root)[1]] == marked


def test_a_deployed_workflow_and_its_revisions(platform):
    revision = {"revision": {"note": "do: less", "definitionYaml": TEXT}}
    platform.answer(
        {
            "workflows get wf_1 --yaml": {"stdout": TEXT},
            "workflows revision wf_1 3 --json": {"json": revision},
            "workflows revision wf_1 4 --json": {"json": {"rev": 4}},
        }
    )
    assert [workflows.fetch(name).text for name in ("wf_1", "wf_1@3")] == [TEXT, TEXT]
    with pytest.raises(PlatformError, match="holds no workflow"):
        workflows.fetch("wf_1@4")
    assert not any(map(workflows.names_deployed, ["wf_1.yml", "wf_1@", "wf_1@-1"]))


def test_a_deployed_revision_runs(platform):
    text = "name: n\non: { webhook: {} }\ndo: [{ id: deployed, wait.timer: { seconds: 60 } }]\n"
    platform.answer({"workflows revision wf_1 3 --json": {"json": {"definitionYaml": text}}})
    done = platform.command("run", "wf_1@3", "--format", "json")
    assert (done.returncode, list(done.json["steps"])) == (0, ["deployed"])
