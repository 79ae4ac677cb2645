"""Fuzzes one part of the compiler with atheris, which must be installed first.

Usage: fuzz.py TARGET [libFuzzer options, such as -max_total_time=60]

The targets are loader, expressions, scripts, compiler, explorer and editor.

An input that fails is saved in the current folder. Pass its name to run it again.
"""

import re
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

with atheris.instrument_imports(include=["tangle_lang"]):
    from tangle_lang import api
    from tangle_lang.base.source import Source
    from tangle_lang.diagnostics.findings import Diagnostic, apply_edits
    from tangle_lang.expressions.parser import parse_expression, parse_path
    from tangle_lang.expressions.templates import holes_in
    from tangle_lang.ir.compiler import Compilation
    from tangle_lang.ir.encoding import to_json
    from tangle_lang.scripts.analysis import analyze_script
    from tangle_lang.semantic.environment import Environment
    from tangle_lang.syntax.loader import load

ROOT = Path(__file__).parent.parent
CURSOR = "^"
PIECES = [
    *["${", "steps.", "steps[0]", '["a-b"]', '\\"', "[]", "history.", "trigger.", "default("],
    *["- ", ": ", "\n  ", "\r\n", "&a ", "*a", "!!str ", "? ", "|\n", ">-\n", "---\n", " #"],
    *["id: a", "needs: [", "\\u00e9", "\\\n", "😀", "\u2028", "\ufeff", CURSOR],
    *["join: any_failed", "onError: continue", "op: neq", "return ", "await ", "=> ", "..."],
]


def loader(text: str) -> None:
    document = load(Source(text))
    _check_spans(document.source, document.diagnostics)


def expressions(text: str) -> None:
    parse_expression(text)
    parse_path(text)
    assert all(0 <= hole.start < hole.inner <= hole.end <= len(text) for hole in holes_in(text))


def scripts(text: str) -> None:
    for problem in analyze_script.__wrapped__(text).problems:
        assert 0 <= problem.span[0] <= problem.span[1] <= len(text)


def explorer(text: str) -> None:
    if not Compilation(Source(text)).errors:
        api.explore(text, max_states=2000)


def compiler(text: str) -> None:
    compilation = Compilation(Source(text), Environment(datetime(2027, 1, 4, tzinfo=UTC)))
    _check_spans(compilation.source, compilation.diagnostics)
    if compilation.program:
        to_json(compilation.program)


def editor(text: str) -> None:
    offset = text.find(CURSOR) if CURSOR in text else len(text)
    import_module("ide.any_text").ask_everything(text.replace(CURSOR, "", 1), offset)


TARGETS = {
    target.__name__: target for target in (loader, expressions, scripts, compiler, explorer, editor)
}


def _check_spans(source: Source, diagnostics: list[Diagnostic]) -> None:
    for each in diagnostics:
        assert 0 <= each.span[0] <= each.span[1] <= len(source.text) + 1
        if each.fix:
            apply_edits(source.text, each.fix.edits)


def _seeds(target: Callable[[str], None]) -> list[str]:
    """List the first inputs for a target.

    Small inputs run fastest, so each example is cut into workflows of two steps.
    """
    texts = [path.read_text("utf-8") for path in sorted((ROOT / "examples").rglob("*.yml"))]
    corpus = [path.read_text("utf-8") for path in sorted((ROOT / "tests/corpus").rglob("*.yml"))]
    if target is scripts:
        return re.findall(r"source: \|\n((?: {8}.*\n|\n)+)", "".join(corpus))
    if target is explorer:
        return texts + corpus
    if target is expressions:
        return re.findall(r"\$\{(.*?)\}", "".join(texts))
    seeds = []
    for text in texts:
        head, *steps = re.split(r"(?m)^(?=  - id:)", text)
        seeds += [head + "".join(steps[at : at + 2]) for at in range(len(steps) or 1)]
    if target is not editor:
        return seeds
    places = ((seed, at.end()) for seed in seeds for at in re.finditer(r"id: |steps.|\[", seed))
    return [seed[:at] + CURSOR + seed[at:] for seed, at in places]


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(__doc__)
    target, options = TARGETS[sys.argv[1]], sys.argv[2:]
    sys.path.append(str(ROOT / "tests"))
    with TemporaryDirectory() as folder, atheris.instrument_imports(include=["tangle_lang"]):
        corpus, words = Path(folder, "corpus"), Path(folder, "words")
        corpus.mkdir()
        for number, seed in enumerate(_seeds(target)):
            (corpus / str(number)).write_bytes(seed.encode())
        escaped = ("".join(f"\\x{byte:02x}" for byte in piece.encode()) for piece in PIECES)
        words.write_text("".join(f'"{piece}"\n' for piece in escaped))
        inputs = [str(corpus)] if all(option.startswith("-") for option in options) else []
        target("")  # so that what it imports late is instrumented before the run
        arguments = [sys.argv[0], f"-dict={words}", "-timeout=10", *options, *inputs]
        atheris.Setup(arguments, lambda data: target(data.decode(errors="ignore")))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
