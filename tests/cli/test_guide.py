import re

from support import run
from tangle_lang.expressions.functions import FUNCTIONS
from tangle_lang.model.kinds import KINDS


def test_the_guide_is_short_and_names_the_whole_language(tmp_path):
    guide = run("guide").stdout
    assert len(guide) < 12_000
    assert all(f"`{kind}: " in guide for kind in KINDS)
    assert all(f"`{name}(" in guide for name in FUNCTIONS)
    (tmp_path / "a.yml").write_text(re.search(r"```yaml\n(.*?)```", guide, re.DOTALL)[1])
    assert run("validate", "--strict", tmp_path / "a.yml").returncode == 0
