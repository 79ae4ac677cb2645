"""A session in headless Neovim, set up by the very lines that docs/editors.md gives."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import COMMAND, ROOT

NVIM = os.environ.get("NVIM_PROGRAM") or shutil.which("nvim")
"""`make test-neovim` sets the variable, so that a missing Neovim fails and does not skip."""

WORKFLOW = """\
name: notes
on: { webhook: {} }
do:
  - id: draft
    agent.run: { profile: "é😀", promt: Write. }
  - id: gate
    decision:
      title: "😀 ${steps.draft.text}"
      options: [ship, hold]
"""
EDITED = r"""name: notes
on: { webhook: {} }
do:
  - id: first-draft
    agent.run: { profile: "é😀", prompt: Write. }
  - id: gate
    decision:
      title: "😀 ${steps[\"first-draft\"].text}"
      options: [ship, hold]
      prompt: "é ${steps[\"first-draft\"].text}"
  - id: name
    wait.timer:
      seconds: """


@pytest.mark.skipif(not NVIM, reason="needs nvim")
def test_a_session_in_neovim(tmp_path):
    [setup] = re.findall(r"```lua\n(.*?)```", (ROOT / "docs/editors.md").read_text(), re.DOTALL)
    (tmp_path / "init.lua").write_text(setup)
    (tmp_path / "notes.yml").write_text(WORKFLOW)
    homes = {f"XDG_{name}_HOME": str(tmp_path) for name in ("CONFIG", "DATA", "STATE", "CACHE")}
    path = os.pathsep.join([os.path.dirname(COMMAND), os.environ["PATH"]])
    script = Path(__file__).with_name("neovim.lua")
    done = subprocess.run(
        [NVIM, "--headless", "-u", "init.lua", "-l", script, "notes.yml"],
        cwd=tmp_path,
        env={**os.environ, **homes, "PATH": path},
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert seen["marked"] == ["promt"]
    assert seen["hover"]["kind"] == "markdown"
    assert "Step `draft`" in seen["hover"]["value"]
    assert seen["definition"] == {"line": 3, "character": 8}
    assert (seen["token"], seen["hint"]) == ("class", "needs: [draft]")
    assert seen["text"] == EDITED
