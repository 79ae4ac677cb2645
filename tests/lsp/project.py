"""A small project whose files name each other's steps, and helpers to work on it."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

FILES = {
    "tangle-lang.toml": '[workflows]\nwf_ship = "flows/ship.yml"\n',
    "flows/ship.yml": """\
name: ship
on: { webhook: {} }
do:
  - id: count
    script.run:
      source: |
        export default async function () {
          return { total: 3, stats: { late: 1 } };
        }
  - id: gate
    decision: { title: "Ship ${steps.count.total}?", options: [ship, hold] }
  - id: tell
    needs: [{ id: gate, when: { path: steps.gate.choice, op: eq, value: ship } }]
    notify:
      url: https://example.com/hook
      secret: wns_a
      payload:
        all: ${pick(steps.gate, "choice")} of ${steps.count}
        late: ${steps.count.stats.late}
""",
    "flows/parent.yml": """\
name: parent
on: { webhook: {} }
do:
  - id: gate
    workflow.run: { workflow: wf_ship }
  - id: tell
    notify:
      url: https://example.com/hook
      secret: wns_a
      payload:
        choice: ${steps.gate.steps[1].choice}
        total: ${steps.gate.steps[0].total}
""",
    "flows/ship.scenario.yml": "answers: { gate: { choice: hold } }\n",
    "tests/shipping.test.yml": """\
workflow: ../flows/ship.yml
defaults:
  mocks: { count: { output: { total: 1, stats: { late: 0 } } } }
cases:
  - name: the gate is open
    state: { gate: gate }
    answers:
      gate: { choice: ship }
    expect:
      ran: [count, gate, tell]
      steps: { "gate": { visits: 1 } }
      that:
        - { path: steps.gate.choice, op: eq, value: ship }
        - { path: "calls.gate[0].status", op: eq, value: succeeded }
properties:
  - name: it asks first
    before: tell
    that: [{ path: steps.gate.choice, op: eq, value: ship }]
  - { name: it asks once, step: gate, atMost: 1 }
""",
    "tests/parent.test.yml": """\
workflow: ../flows/parent.yml
cases:
  - name: the child is asked
    workflows:
      wf_ship:
        mocks: { count: { output: { total: 1, stats: { late: 0 } } } }
        answers: { gate: { choice: ship } }
    expect: { ran: [gate, tell] }
""",
}


class Project:
    """A position is written as the text around it, with `|` at the cursor."""

    def __init__(self, root, server):
        self.root = root
        self.server = server
        self.unsaved = {}

    def uri(self, name):
        return (self.root / name).as_uri()

    def name(self, uri):
        return Path(unquote(urlsplit(uri).path)).relative_to(self.root).as_posix()

    def text(self, name):
        return self.unsaved.get(name) or (self.root / name).read_bytes().decode("utf-8-sig")

    def open(self, name, text=None):
        self.unsaved[name] = text or self.text(name)
        self.server.open(self.uri(name), self.unsaved[name])

    def ask(self, feature, name, around, **params):
        if name not in self.unsaved:
            self.open(name)
        text = self.text(name)
        before = text[: text.index(around.replace("|", "")) + around.index("|")]
        position = before.count("\n"), len(before.rpartition("\n")[2])
        return self.server.ask(feature, self.uri(name), position, **params)

    def place(self, location):
        """The file, line and text of a location."""
        name = self.name(location["uri"])
        start, end = _offsets(self.text(name), location["range"])
        return name, location["range"]["start"]["line"] + 1, self.text(name)[start:end]

    def apply(self, edit):
        """Saves the edited files, and returns their names."""
        changes = dict(edit.get("changes") or {})
        moves = []
        for each in edit.get("documentChanges", ()):
            if each.get("kind") == "create":
                (self.root / self.name(each["uri"])).touch(exist_ok=False)
            elif each.get("kind") == "rename":
                moves.append([self.root / self.name(each[key]) for key in ("oldUri", "newUri")])
            else:
                changes[each["textDocument"]["uri"]] = each["edits"]
        for uri, edits in changes.items():
            text = self.text(name := self.name(uri))
            placed = [(_offsets(text, each["range"]), each["newText"]) for each in edits]
            for (start, end), new in sorted(placed, reverse=True):
                text = text[:start] + new + text[end:]
            write(self.root, {name: text})
            if name in self.unsaved:
                self.unsaved[name] = text
                self.server.change(uri, text)
        for old, new in moves:
            old.rename(new)
        return sorted(map(self.name, changes))


def write(root, files):
    """Replaces each file in one step, since a running server could see it half written."""
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "draft.tmp").write_bytes(text.encode())
        (root / "draft.tmp").replace(root / name)


def _offsets(text, found):
    lines = text.split("\n")
    ends = found["start"], found["end"]
    return [sum(len(line) + 1 for line in lines[: at["line"]]) + at["character"] for at in ends]
