"""Writes the manual's generated pages. A test fails while they are stale."""

from pathlib import Path

from tangle_lang.cli.manual import language_page, rules_page

DOCS = Path(__file__).parent.parent / "docs"

if __name__ == "__main__":
    (DOCS / "language.md").write_text(language_page(), encoding="utf-8")
    (DOCS / "rules.md").write_text(rules_page(), encoding="utf-8")
