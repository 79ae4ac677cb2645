"""A recording as a file, whose header shows that nobody has edited it, and how far its run got."""

import json
import re
import zlib
from typing import NamedTuple

from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.base.wording import listing
from tangle_lang.syntax.dumping import to_yaml
from tangle_lang.syntax.loader import load

_HEADER = """\
# A recorded run. `tangle-lang run WORKFLOW --scenario FILE` replays it offline.
# `--record` replaces this file only while it is unedited.
"""
_STAMP = re.compile(r"^# ended: (\w+), checksum: (\w+)\n", re.MULTILINE)
_WORKFLOW = re.compile(r'^# workflow: (".*")$', re.MULTILINE)
_PROGRESS = {"succeeded": 2, "waiting": 1}


class RecordedRun(NamedTuple):
    scenario: Json
    ending: str
    """The run's status, or `interrupted`."""
    workflow: str | None
    """The name of the workflow that ran, if the file says."""

    @property
    def text(self) -> str:
        """Return the file's text: the header, the checksum and the scenario."""
        body = f"# workflow: {json.dumps(self.workflow)}\n{to_yaml(self.scenario)}"
        stamp = f"# ended: {self.ending}, checksum: {_checksum(self.ending + _HEADER + body)}\n"
        return _HEADER + stamp + body

    @staticmethod
    def read(source: Source) -> "RecordedRun | None":
        """Read a recording that is as we wrote it, but for its line endings."""
        text = source.text.replace("\r\n", "\n")
        stamp = _STAMP.search(text)
        if not stamp or stamp[2] != _checksum(stamp[1] + text.replace(stamp[0], "", 1)):
            return None
        named = _WORKFLOW.match(text, stamp.end())
        return RecordedRun(load(source).root.value, stamp[1], named and json.loads(named[1]))

    def why_behind(self, old: "RecordedRun") -> str | None:
        """Say how this run got less far than an earlier one, or return None.

        Taking another route does not count, unless made-up data led there.
        """
        had, has = _answered(old.scenario), _answered(self.scenario)
        lost = [key for key, answered in had.items() if answered and not has.get(key)]
        is_now_made_up = self.scenario.get("madeUp") and not old.scenario.get("madeUp")
        is_another_route = self.ending == "succeeded" and not is_now_made_up
        if unanswered := [key for key in lost if key in has or not is_another_route]:
            return f"it has no answer for {listing(unanswered)}"
        if _PROGRESS.get(self.ending, 0) < _PROGRESS.get(old.ending, 0):
            return f"its ending is `{self.ending}`, and the earlier run's was `{old.ending}`"
        return None


def _answered(scenario: Json, prefix: str = "") -> dict[str, bool]:
    """Map each call that was made to whether its last attempt got an output or a choice."""
    found = {
        prefix + key: "output" in entries[-1] or "choice" in entries[-1]
        for table in ("mocks", "hub", "answers")
        for key, entries in scenario.get(table, {}).items()
    }
    for name, child in scenario.get("workflows", {}).items():
        found |= _answered(child, f"{name}/")
    return found


def _checksum(text: str) -> str:
    """Return the text's CRC-32 as eight hex digits."""
    return f"{zlib.crc32(text.encode(errors='backslashreplace')):08x}"
