"""Seeded random projects that use the whole language, with properties to judge."""

import json
import random
from itertools import count
from typing import NamedTuple

from tangle_lang.workspace.workspace import Workspace

MAPPED, UNMAPPED = "wf_mapped", "wf_unmapped"
READ, WRITE = "acme.things.get", "stripe.charges.create"
SOURCE = {"provider": "twilio", "event": "message"}
NUMBERS = [1, 100]
TEXTS = ["A", "B"]
SAMPLE = {"n": 5, "tag": "A", "obj": {"n": 5, "tag": "B"}, "list": [{"n": 5, "tag": "A"}]}
"""The usual shape of data from outside. Real bodies and replies do not keep to it."""

# The paths that conditions read, each with the kind of value that it usually has.
_DATA = {
    ".n": "number",
    ".tag": "text",
    ".obj.n": "number",
    ".obj.tag": "text",
    ".list": "list",
    ".list[0].n": "number",
    ".list[1].tag": "text",
    ".list[].n": "numbers",
    ".list[].tag": "texts",
}
_FAILURE = {".status": "status", ".error": "text"}
_OUTPUTS = {
    "agent.run": {".text": "text", ".costUsd": "number"},
    "integration.invoke": _DATA | {"": "list"},
    "notify": {".status": "number"},
    "decision": {".choice": "text", ".timedOut": "flag", ".note": "text"},
    "wait.timer": {".waited": "flag", ".seconds": "number"},
    "wait.event": _DATA,
    "workflow.run": {".steps[0]": "flag", ".steps[0].text": "text", ".steps[1].choice": "text"},
    "parallel": {
        ".branches[].status": "statuses",
        ".branches[0].status": "status",
        ".branches[1].output.text": "text",
    },
    "foreach": {
        ".items": "list",
        ".items[].status": "statuses",
        ".items[0].status": "status",
        ".items[1].status": "status",
        ".items[].output.text": "texts",
    },
}
_STATUSES = ["failed", "succeeded", "skipped"]
_VALUES = {"number": NUMBERS, "text": TEXTS, "status": _STATUSES, "flag": [True, False]}
_ELEMENTS = {"numbers": NUMBERS, "texts": TEXTS, "statuses": _STATUSES, "list": TEXTS}
_ORDERINGS = ["gt", "gte", "lt", "lte"]
_HALVES = {"number": [("gt", 100), ("lte", 100)], "text": [("eq", "A"), ("eq", "B")]}
"""Pairs of tests of which every usual value passes one, and an odd value may pass neither."""

_SCRIPTS = [
    "return { n: Number(input.n), tag: 'A' };",
    "return { n: parseInt(input.n) / input.tag.length, tag: input.tag };",
    "return { n: input.n.length, tag: input.tag.match(/[AB]/)?.[0] };",
    "return { n: Math.max(...input.n.split(',').map(Number)), tag: input.tag.split(' ')[1] };",
    "const o = JSON.parse(input.obj); return { n: o?.n, tag: o?.tag };",
    "return JSON.parse(input.obj) as { n: number; tag: 'A' | 'B' };",
    "const tag: 'A' | 'B' = JSON.parse(input.obj).tag; return { n: 1, tag };",
    "return { n: input.n as unknown as number, tag: input.tag as 'A' };",
    "if (input.tag === 'B') throw new Error('A'); return { n: 100, tag: input.tag ? 'A' : 'B' };",
    "if (input.tag === 'A') return { n: 1, tag: 'A' };",
    "switch (input.tag) { case 'A': return { n: 1, tag: 'A' }; default: return { n: 2, tag: 'B' }}",
    "const r = { n: 1, tag: 'A' }; Object.assign(r, JSON.parse(input.obj)); return r;",
    "const r = { n: 1, tag: 'A' }; if (input.tag) r.tag = input.tag; return r;",
    "try { return { n: JSON.parse(input.n), tag: 'A' }; } catch { return { n: 0, tag: 'B' }; }",
    "return { n: [1, 100][Number(input.n)], tag: ['A', 'B'].find((t) => t === input.tag) };",
    "return { n: Number(input.n) || 1, tag: input.tag && 'A' };",
]
_SCRIPT = "export default function run(input: { n: string; tag: string; obj: string }) { %s }"


class Case(NamedTuple):
    """A project: a workflow, its mapped child, its settings and some properties."""

    workflow: dict
    child: dict
    has_sample: bool
    rejudges: bool
    properties: list

    def files(self):
        settings = [f"rejudge-guards = {json.dumps(self.rejudges)}"]
        files = {"flow.yml": json.dumps(self.workflow, indent=1)}
        if MAPPED in files["flow.yml"]:
            settings += ["[workflows]", f'{MAPPED} = "child.yml"']
            files["child.yml"] = json.dumps(self.child, indent=1)
        if self.has_sample:
            settings += ["[[payloads]]", 'trigger = "webhook"', 'sample = "body.json"']
            files["body.json"] = json.dumps(SAMPLE)
        return files | {"tangle-lang.toml": "\n".join(settings) + "\n"}

    def load(self, folder):
        """Write the project, and return its workflow and loader, or None if it has errors."""
        files, workspace = self.files(), Workspace()
        for name, text in files.items():
            (folder / name).write_text(text)
        loaded = [workspace.workflow(str(folder / name)) for name in files if name.endswith(".yml")]
        return None if any(each.errors for each in loaded) else (loaded[0], workspace)


def random_case(seed, folder):
    """Return the first case of a seed that has no errors. `folder` is for trying them."""
    for attempt in count():
        rng = random.Random(f"{seed}.{attempt}")
        parent, child = _Writer(rng, is_child=False), _Writer(rng, is_child=True)
        workflows = parent.workflow(rng.randint(2, 7)), child.workflow(rng.randint(1, 3))
        case = Case(*workflows, rng.random() < 0.3, rng.random() < 0.75, parent.properties())
        if case.load(folder):
            return case
    return None


class _Writer:
    """Writes one workflow. Each uses only some kinds, so that rare ones get to meet."""

    def __init__(self, rng, is_child):
        self._rng = rng
        self._is_child = is_child
        kinds = [*_OUTPUTS, "script.run", "agent.run", "decision"]
        self._kinds = [each for each in kinds if rng.random() < 0.45] or ["agent.run"]
        self._roots = []
        self._steps = []
        self._read = []
        """Each path that a condition has read, as its step (or None), its text and its kind."""

    def _chance(self, probability):
        return self._rng.random() < probability

    def _sometimes(self, probability, **keys):
        return keys if self._chance(probability) else {}

    def workflow(self, size):
        rng, triggers = self._rng, self._triggers()
        for at in range(size):
            self._add_step(at)
        for step in self._steps:
            step["needs"] = [self._need(source, 0.35) for source in step["needs"]]
        for _ in range(rng.choice([0, 0, 0, 1, 1, 2, 3])):
            head = rng.randrange(size)
            self._steps[head]["needs"].append(self._need(rng.randrange(head, size), 1))
        return {
            "name": "child" if self._is_child else "flow",
            "on": triggers,
            "maxNodeVisits": rng.choice([1, 2, 2, 3, 3, 4]),
            **self._sometimes(0.25, maxRunCostUsd=rng.choice([1, 2])),
            "do": self._steps,
        }

    def _triggers(self):
        triggers = [{"webhook": {}}] if self._chance(0.8) else []
        self._roots = ["trigger"] * len(triggers)
        for _ in range(self._rng.choice([0, 0, 0, 1] if triggers else [1, 1, 2])):
            event = {"connection": SOURCE["provider"], "event": SOURCE["event"]}
            triggers.append({"provider_event": event | self._filter("trigger.payload")})
            self._roots.append("trigger.payload")
        if self._chance(0.1):
            triggers.append({"schedule": {"cron": "0 9 * * *", "timezone": "UTC"}})
        return triggers

    def _filter(self, root):
        path, kind = self._rng.choice(list(_DATA.items()))
        if not self._chance(0.7):
            return {}
        self._read.append((None, root + path, kind))
        return {"when": self._test(root + path, kind)}

    # The graph

    def _add_step(self, at):
        rng = self._rng
        sources = rng.sample(range(at), min(at, rng.choice([0, 1, 1, 1, 1, 2, 2, 3])))
        join = rng.choice(["all"] * 4 + ["any", "any", "any_failed", "all_done", "all_done"])
        readable = sources if join in ("all", "all_done") or len(sources) == 1 else []
        step = {"id": f"s{at}", "needs": sources, "join": join if sources else "all"}
        step |= self._action(rng.choice(self._kinds), readable)
        reads_script = any("script.run" in self._steps[each] for each in readable)
        self._steps.append(step | self._guard(0.8 if reads_script else 0.35, readable))

    def _need(self, source, chance):
        if not self._chance(chance):
            return f"s{source}"
        readable = [source] if self._chance(0.65) else range(len(self._steps))
        return {"id": f"s{source}", "when": self._condition(readable)}

    # Actions

    def _action(self, kind, readable):
        if kind == "parallel":
            branches = [self._part(readable) for _ in range(self._rng.randint(2, 3))]
            return {kind: {"branches": branches, **self._sometimes(0.3, maxConcurrency=1)}}
        if kind == "foreach":
            config = {"items": self._items(readable), "do": self._part(readable)}
            return {kind: config | self._sometimes(0.3, maxConcurrency=1)}
        if kind == "decision":
            return {kind: self._decision(readable)}
        if kind == "wait.timer":
            return {kind: {"seconds": self._rng.choice([1, 2, 100])}}
        if kind == "wait.event":
            return {kind: self._wait()} | self._sometimes(0.4, onError="continue")
        if kind == "workflow.run":
            return {kind: self._child_run(readable)} | self._sometimes(0.4, onError="continue")
        return self._leaf(kind, readable) | self._recovery(readable)

    def _leaf(self, kind, readable):
        rng, text = self._rng, self._expression(readable)
        if kind == "agent.run":
            timeout = self._sometimes(0.3, timeout=rng.choice(["1m", "2m"]))
            return {kind: {"profile": "p", "prompt": f"Say A or B. {text}", **timeout}}
        if kind == "notify":
            return {
                kind: {"url": "https://example.com/a", "secret": "wns_a", "payload": {"a": text}}
            }
        if kind == "integration.invoke":
            return {kind: {"path": rng.choice([READ, WRITE]), "input": {"a": text}}}
        root = self._data(readable)
        given = {key: f"${{{root}.{key}}}" for key in ("n", "tag", "obj")}
        return {kind: {"input": given, "source": _SCRIPT % rng.choice(_SCRIPTS)}}

    def _plain_leaf(self, readable):
        kinds = ["agent.run", "agent.run", "notify", "integration.invoke"]
        return self._leaf(self._rng.choice(kinds), readable)

    def _recovery(self, readable):
        retry = {"maxAttempts": self._rng.choice([2, 3]), "delayMs": self._rng.choice([0, 1000])}
        retry |= self._sometimes(0.3, backoff="exponential")
        on_error = "continue" if self._chance(0.6) else {"do": self._plain_leaf(readable)}
        return self._sometimes(0.25, retry=retry) | self._sometimes(0.4, onError=on_error)

    def _part(self, readable):
        return self._plain_leaf(readable) | self._recovery(readable) | self._guard(0.4, readable)

    def _items(self, readable):
        if self._chance(0.2):
            return self._rng.choice([["A"], ["A", "B"], [{"n": 1}, {"n": 101}, "A"]])
        if readable and self._chance(0.1):
            return f"${{history.s{self._rng.choice(readable)}}}"
        root = self._data(readable)
        forms = ["@.list"] * 4 + [
            "@.list[].tag",
            "first(@.list, 2)",
            "last(@.list, 1)",
            "first(@.list)",
            'pluck(@.list, "tag")',
            'sortBy(@.list, "n")',
            "default(@.list, @.obj.list)",
        ]
        return "${" + self._rng.choice(forms).replace("@", root) + "}"

    def _decision(self, readable):
        config = {"title": "Go?", "options": TEXTS + ["C"] * self._chance(0.3)}
        config |= self._sometimes(0.5, prompt=f"About {self._expression(readable)}")
        post = {"path": READ, "input": {"a": self._expression(readable)}}
        config |= self._sometimes(0.15, notify=[post])
        ending = self._rng.choice([None, "default", "default", "fail", "wait"])
        config |= {"timeout": "1m", "onTimeout": ending} if ending else {}
        return config | ({"default": self._rng.choice(TEXTS)} if ending == "default" else {})

    def _wait(self):
        source = self._sometimes(0.4, source=SOURCE)
        root = "trigger.payload" if source else "trigger"
        path, kind = self._rng.choice(list(_DATA.items()))
        same_tag = {"path": f"{root}.tag", "op": "eq", "value": "${trigger.tag}"}
        match = same_tag if self._chance(0.3) else self._test(root + path, kind)
        timeout = self._sometimes(0.6, timeoutSeconds=self._rng.choice([2, 60]))
        return source | self._sometimes(0.6, match=match) | timeout

    def _child_run(self, readable):
        root = self._data(readable)
        passed = {key: f"${{{root}.{key}}}" for key in SAMPLE if self._chance(0.3)}
        given = SAMPLE | passed
        is_mapped = not self._is_child and self._chance(0.65)
        return {"workflow": MAPPED if is_mapped else UNMAPPED, "input": given | {"payload": given}}

    def _expression(self, readable):
        """Return text for a config. Some of its functions fail on a list that is too long."""
        forms = ["@.tag", 'join(@.list, ", ")', 'pluck(@.list, "n")', "truncate(@.tag, 3)"]
        form = self._rng.choice(forms).replace("@", self._data(readable))
        return f"${{{form}}}" if self._chance(0.35) else "it"

    def _data(self, readable):
        """Return the path of some value from outside: the trigger, a reply or an event."""
        outside = {"integration.invoke", "wait.event"}
        steps = [f"steps.s{at}" for at in readable if outside & self._steps[at].keys()]
        return self._rng.choice(self._roots + steps * 2)

    # Conditions

    def _guard(self, chance, readable):
        return {"if": self._condition(readable)} if self._chance(chance) else {}

    def _condition(self, readable, depth=0):
        roll = self._rng.uniform(0 if depth < 3 else 0.34, 1)
        if roll < 0.2:
            return {"not": self._condition(readable, depth + 1)}
        if roll < 0.34:
            parts = [self._condition(readable, depth + 1) for _ in range(2)]
            return {self._rng.choice(["all", "any"]): parts}
        _, path, kind = self._path(readable)
        if roll < 0.55 and kind in _HALVES:
            one, other = ({"path": path, "op": op, "value": value} for op, value in _HALVES[kind])
            return {"any": [one, other]} if roll < 0.42 else {"not": one}
        return self._test(path, kind)

    def _path(self, readable):
        """Choose a path, often one that is read elsewhere too, so that conditions interact."""
        rng = self._rng
        again = [each for each in self._read if each[0] is None or each[0] in readable]
        if again and self._chance(0.35):
            return rng.choice(again)
        if not readable or self._chance(0.2):
            at, root, paths = None, rng.choice(self._roots), _DATA
        else:
            at = rng.choice(readable)
            root, paths = f"steps.s{at}", self._output_paths(self._steps[at])
            if self._chance(0.05):
                root = f"steps[{at}]"
        path, kind = rng.choice(list(paths.items()))
        self._read.append((at, root + path, kind))
        return self._read[-1]

    def _output_paths(self, step):
        if self._chance(0.2):
            return _FAILURE
        if "script.run" in step:
            return {".n": "number", ".tag": "text"}
        if "decision" in step and self._chance(0.6):
            return {".choice": "text"}
        return next(paths for kind, paths in _OUTPUTS.items() if kind in step)

    def _test(self, path, kind):
        rng = self._rng
        if kind in ("flag", "list") or self._chance(0.18):
            if path.endswith(("timedOut", "waited")) and self._chance(0.5):
                return {"path": path, "op": "eq", "value": rng.choice(_VALUES["flag"])}
            if kind != "list" or self._chance(0.8):
                return {"path": path, "op": rng.choice(["exists", "truthy"])}
        if kind in _ELEMENTS:
            return {"path": path, "op": "contains", "value": rng.choice(_ELEMENTS[kind])}
        own = {"number": _ORDERINGS * 2, "text": ["contains"] * 3 + [rng.choice(_ORDERINGS)]}
        op, values = rng.choice(["eq", "eq", "neq", "in", *own.get(kind, ["eq"])]), _VALUES[kind]
        return {"path": path, "op": op, "value": values[:2] if op == "in" else rng.choice(values)}

    # Properties

    def properties(self):
        """Return some of each kind, about the workflow that was written last."""
        rng, ids = self._rng, [step["id"] for step in self._steps]
        after = rng.choice(ids[:-1])
        others = [each for each in ids if each != after]
        written = [
            *(self._before() for _ in range(3)),
            *({"step": rng.choice(ids), "atMost": most} for most in (1, rng.choice([1, 2, 3]))),
            {"step": rng.choice(ids), "possible": self._chance(0.5)},
            {"ends": rng.sample(["succeeded", "failed", "waiting"], rng.choice([1, 2, 2]))},
            {"after": after, "eventually": rng.sample(others, rng.randint(1, len(others)))},
        ]
        return [{"name": f"p{at}", **each, **self._given()} for at, each in enumerate(written)]

    def _before(self):
        later = range(1, len(self._steps))
        at = self._rng.choices(later, [3 if "if" in self._steps[at] else 1 for at in later])[0]
        step, condition = self._steps[at], self._condition(range(at))
        guards = [need["when"] for need in step["needs"] if isinstance(need, dict)]
        guards += [step["if"]] if "if" in step else []
        if guards and self._chance(0.6):
            condition = _as_if_well_typed(self._rng.choice(guards))
        return {"before": step["id"], "that": [condition]}

    def _given(self):
        _, path, kind = self._path(range(len(self._steps)))
        is_usable = path.startswith(("trigger", "steps."))
        return self._sometimes(0.25 * is_usable, given=[self._test(path, kind)])


def _as_if_well_typed(condition):
    """Reword a condition in a way that is right only for values of the usual kind."""
    opposites = {"gt": "lte", "gte": "lt", "lt": "gte", "lte": "gt", "eq": "neq", "neq": "eq"}
    if (inner := condition.get("not", {})).get("op") in opposites:
        condition = inner | {"op": opposites[inner["op"]]}
    if condition.get("op") == "neq" and condition["value"] in TEXTS:
        return condition | {"op": "eq", "value": "A" if condition["value"] == "B" else "B"}
    return condition
