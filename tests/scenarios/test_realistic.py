"""Made-up data is realistic and distinct, and has the shape that scripts need."""

import re
import shutil

import pytest

from support import NOW, ROOT, workflow
from tangle_lang.scenarios.realistic.ordinary import Ordinary
from tangle_lang.scenarios.realistic.patterns import examples_of
from tangle_lang.scenarios.realistic.places import places_in, value_at, with_value
from tangle_lang.scenarios.running import Runner
from tangle_lang.workspace.workspace import Workspace

PROJECT = ROOT / "tests/corpus/project"
NAMES = sorted(str(each.relative_to(PROJECT)) for each in PROJECT.glob("*/*.yml"))


def data_for(path):
    workspace = Workspace()
    loaded = workspace.workflow(str(path))
    return Ordinary(loaded, workspace, NOW), Runner(loaded, loaded.source, workspace)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return shutil.copytree(PROJECT, tmp_path_factory.mktemp("realistic") / "project")


@pytest.mark.parametrize("name", [each for each in NAMES if "deploy" not in each])
def test_real_scripts_run_on_it(project, name):
    data, runner = data_for(project / name)
    run = runner.run(data.scenario(), NOW)
    calls = [call for visit in run.timeline for call in visit.calls]
    assert calls
    assert [call.error for call in calls if call.error and "mock th" not in call.error] == []


def test_a_seed_decides_the_data_and_no_two_values_are_equal(tmp_path):
    fields = " ".join(f"${{trigger.{each}}}" for each in ("email", "cc", "a", "b", "created_at"))
    (tmp_path / "w.yml").write_text(workflow(f"- agent.run: {{ profile: p, prompt: '{fields}' }}"))
    data, _ = data_for(tmp_path / "w.yml")
    assert data.scenario(1) == data.scenario(1) != data.scenario(2)
    body = data.scenario(1)["trigger"]["webhook"]
    assert len(set(body.values())) == 5
    assert body["email"].endswith(".example")
    assert body["created_at"].startswith(str(NOW.year))


def test_the_json_in_an_agents_answer_can_be_varied(project):
    data, _ = data_for(project / "triage/triage.yml")
    scenario = data.scenario()
    [place] = [each for each in places_in(scenario, data) if each.label == "classify.text.category"]
    assert place.value == "bug"
    assert "spam" in data.maker(1).alternatives(place.name, place.value, place.demand)
    assert value_at(with_value(scenario, place.path, "spam"), place.path) == "spam"


@pytest.mark.parametrize(
    "pattern",
    [r"^SCORE:\s*(\d+)$", r"\b(urgent|asap)\b", r"v\d+\.\d+(?:-rc)?", r"[A-Z]{2,5}-[^\s,]+", "a|b"],
)
def test_examples_match_their_pattern(pattern):
    assert examples_of(pattern)
    assert all(re.search(pattern, each) for each in examples_of(pattern))
