"""Commands that change the catalog at once all keep their changes."""

import json
import subprocess

from support import COMMAND


def test_imports_at_once_lose_nothing(tmp_path):
    def tool(provider, name):
        return {"path": f"{provider}.{name}", "providerId": provider, "inputSchema": {}}

    def start(name, reply):
        (tmp_path / name).write_text(json.dumps(reply))
        return subprocess.Popen([COMMAND, "catalog", "import", name], cwd=tmp_path)

    (tmp_path / "tangle-lang.toml").write_text("")
    many = [tool(f"big{n // 20}", f"t{n}") for n in range(4000)]  # so that each rewrite is slow
    assert start("all.json", {"tools": many}).wait() == 0
    imports = [start(f"{n}.json", {"tool": tool(f"small{n}", "get")}) for n in range(5)]
    assert [each.wait() for each in imports] == [0] * 5
    providers = json.loads((tmp_path / ".tangle/catalog.json").read_text())["providers"]
    assert {f"small{n}" for n in range(5)} <= providers.keys()
    assert [each.name for each in (tmp_path / ".tangle").iterdir()] == ["catalog.json"]
