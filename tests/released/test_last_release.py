"""The last release wrote the catalog, the IR and the test file in `project/`, and passed the rest.

Never edit them.
"""

import json
from pathlib import Path

from tangle_lang import api
from tangle_lang.workspace.workspace import Workspace

PROJECT = Path(__file__).with_name("project")
WORKFLOW = PROJECT / "order.yml"


def test_its_project_and_generated_tests_pass():
    result = api.check(PROJECT, strict=True, trials=5)
    assert (result["passed"], result["verdict"]["notRun"]) == (True, [])
    assert result["workflows"][0]["cases"] == {"passed": 4, "failed": 0}


def test_its_settings_and_catalog_apply():
    environment = Workspace().environment(str(WORKFLOW))
    assert environment.catalog.tool("desk.add").input_schema["required"] == ["seats"]
    assert list(environment.outputs["desk.add"].fields) == ["id"]
    assert environment.severities["unsigned_notify"] == "error"


def test_its_ir_opens_whole():
    stored = (PROJECT / "order.ir.json").read_text(encoding="utf-8")
    assert api.to_json(api.load_program(stored)) == json.loads(stored)
    assert api.load_program(stored) == api.compile(WORKFLOW.read_text(encoding="utf-8"))
