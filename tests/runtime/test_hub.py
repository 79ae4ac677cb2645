import pytest

from support import NOW, workflow
from tangle_lang.base.source import Source
from tangle_lang.catalog.hub import Catalog, Provider, Tool
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.scenarios.running import run_scenario
from tangle_lang.semantic.environment import Environment
from tangle_lang.workspace.workspace import Workspace

INPUT = {
    "type": "object",
    "required": ["id"],
    "properties": {"id": {"type": "integer"}, "state": {"type": "string", "enum": ["open"]}},
}
OUTPUT = {"type": "object", "properties": {"url": {"type": "string"}}}
TOOLS = [
    Tool("desk.update", "desk", "Update a ticket", "ask", INPUT, OUTPUT),
    Tool("desk.purge", "desk", "Remove everything", "deny"),
]
CATALOG = Catalog({"desk": Provider({tool.path: tool for tool in TOOLS}, 2)})


def play(steps, scenario="trigger: { webhook: { id: 7, state: open, odd: ajar } }"):
    loaded = LoadedWorkflow(Source(workflow(steps)), Environment(catalog=CATALOG))
    return run_scenario(loaded, Source(scenario), Workspace(), NOW)


@pytest.mark.parametrize(
    ("config", "code"),
    [
        ('path: desk.update, input: { id: "${trigger.id}", state: "${trigger.state}" }', None),
        ('path: desk.update, input: { id: "${trigger.odd}" }', None),
        ('path: desk.update, input: { id: 1, state: "${trigger.odd}" }', "HUB_INVALID_INPUT"),
        ("path: desk.update, input: { id: seven }", "HUB_INVALID_INPUT"),
        ("path: desk.update", "HUB_INVALID_INPUT"),
        ("path: desk.purge", "HUB_POLICY_DENIED"),
        ('path: "desk.${trigger.odd}"', "HUB_NOT_FOUND"),
    ],
)
def test_the_hub_judges_a_call(config, code):
    error = play(f"- integration.invoke: {{ {config} }}").error
    assert (error and error.code) == code


def test_a_mock_does_not_get_past_a_policy():
    run = play(
        "- { id: s, integration.invoke: { path: desk.purge } }", "mocks: { s: { output: 1 } }"
    )
    assert run.steps["s"].output["error"].startswith("HUB_POLICY_DENIED")


def test_placeholders_follow_the_output_schema_and_fit_any_input():
    run = play("""
        - { id: a, integration.invoke: { path: desk.update, input: { id: 1 } } }
        - integration.invoke: { path: desk.update, input: { id: 1, state: "${steps.a.url}" } }
        """)
    assert (run.status, run.steps["a"].output) == ("succeeded", {"url": "<placeholder a.url>"})


def test_a_script_reaches_the_hub():
    steps = """
        - id: s
          script.run:
            connections: [desk]
            source: |
              import { HubClient } from "../hub.mjs";
              export default async function () {
                const { tools } = HubClient.fromEnv();
                const code = (path: string) => tools.invoke(path, {}).catch((error) => error.code);
                return [
                  await tools.invoke("desk.update", { id: 1 }),
                  await code("desk.update"),
                  await code("desk.purge"),
                  await code("gmail.send"),
                  (await tools.search("a ticket", { provider: "desk" })).tools[0].path,
                  (await tools.describe("desk.update")).tool.inputSchema.required,
                ];
              }
        """
    run = play(steps, "hub: { desk.update: { output: { url: u }, takes: 2s } }")
    codes = ["HUB_INVALID_INPUT", "HUB_POLICY_DENIED", "HUB_FORBIDDEN"]
    assert run.steps["s"].output == [{"result": {"url": "u"}}, *codes, "desk.update", ["id"]]
    assert run.elapsed == 2000
