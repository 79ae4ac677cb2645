"""Explores workflows for the tests."""

from support import NOW, workflow
from tangle_lang.base.source import Source
from tangle_lang.explore.exploration import Exploration
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.semantic.environment import Environment, Relative

SHORTHANDS = {
    "AGENT": "agent.run: { profile: p, prompt: Say YES or NO. }",
    "POST": 'notify: { url: "https://example.com/hook", secret: wns_a }',
    "MERGE": "integration.invoke: "
    "{ path: github.pulls.merge, input: { owner: a, repo: b, pull_number: 1 } }",
    "ASK": "decision: { title: Ship?, options: [ship, hold] }",
}


class Children:
    """Child workflows that are given as text, by id. It serves as a loader and as `Relatives`."""

    def __init__(self, **fragments):
        self._workflows = {name: loaded(each, name) for name, each in fragments.items()}

    def child_workflow(self, _parent, workflow_id):
        return self._workflows.get(workflow_id)

    def child(self, workflow_id):
        found = self._workflows.get(workflow_id)
        return found and Relative(found.source, found.environment)

    def ids(self):
        return ()


def loaded(fragment, file="w.yml", **settings):
    """The names of `SHORTHANDS` in the steps stand for those actions."""
    for name, action in SHORTHANDS.items():
        fragment = fragment.replace(name, action)
    return LoadedWorkflow(Source(workflow(fragment), file), Environment(NOW, **settings))


def explored(fragment, most_states=10_000, **children):
    return Exploration(loaded(fragment), Children(**children), most_states)


def unreachable(fragment, **children):
    exploration = explored(fragment, **children)
    assert exploration.why_incomplete is None
    return [step for step, is_reachable in exploration.reachable().items() if not is_reachable]
