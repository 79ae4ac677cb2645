"""Writes every module and page that derives from the code. A test fails while one is stale."""

import ast
import json
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import networkx

from tangle_lang.base.wording import listing
from tangle_lang.diagnostics import registry, table
from tangle_lang.model.kinds import KINDS
from tangle_lang.model.workflow import Workflow
from tangle_lang.schema.derivation import shape_of
from tangle_lang.schema.generation import configs_module, shapes_module
from tangle_lang.semantic import tree
from tangle_lang.workspace.configuration_model import Configuration

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "tangle_lang"
TABLE = '''\
"""The index of rules and checks. `make generate` writes this module from their declarations."""

# ruff: noqa
# fmt: off

RULES = {{
{rules}}}
"""Each rule's code, with the module that declares it."""

CHECKS: list[tuple[str, str, list[str]]] = [
{checks}]
"""Each check's module, function and preconditions, in the order in which they run."""
'''
WARNING_CHECKS = '''\
"""The modules whose checks report no error. `make generate` writes this module from their code."""

# ruff: noqa
# fmt: off

MODULES = {{
{modules}}}
'''


def modules_with(*marks: str) -> Iterator[tuple[str, str]]:
    """Yield the name and text of each module of the package that holds one of the marks."""
    for path in sorted(PACKAGE.rglob("*.py")):
        text = path.read_text(encoding="utf-8")
        if any(mark in text for mark in marks):
            parts = path.relative_to(PACKAGE).with_suffix("").parts
            yield ".".join(parts).removesuffix(".__init__"), text


def declared_rules() -> dict[str, str]:
    """Return each rule's module by its code. Only the text tells declaring from importing."""
    rules: dict[str, str] = {}
    for module, text in modules_with("Rule("):
        for statement in ast.parse(text).body:
            match statement:
                case ast.Assign(value=ast.Call(ast.Name("Rule"), [ast.Constant(str(code)), *_])):
                    if code in rules:
                        raise SystemExit(f"{rules[code]} and {module} both declare `{code}`")
                    rules[code] = module
    return dict(sorted(rules.items()))


def declared_checks() -> list[tuple[str, str, tuple[str, ...]]]:
    for module, _ in modules_with("checks.preconditions", "declare_check"):
        import_module(f"tangle_lang.{module}")
    ranked = sorted(
        (rank, check.__module__.removeprefix("tangle_lang."), check.__name__, preconditions)
        for check, (rank, preconditions) in registry.DECLARED.items()
    )
    return [each[1:] for each in ranked]


def warning_checks_module(rules: dict[str, str]) -> str:
    """List the checks from which no import leads to a module that can make an error."""
    texts = {
        module: text
        for module, text in modules_with("")
        if module.startswith("checks.") or module in rules.values()
    }
    imports: networkx.DiGraph[str] = networkx.DiGraph(
        {each: imported_by(each, texts) for each in texts}
    )
    fatal = {module for module, text in texts.items() if not only_warns(text)}
    harmless = {
        module
        for module, *_ in declared_checks()
        if module.startswith("checks.")
        and fatal.isdisjoint([module, *networkx.descendants(imports, module)])
    }
    return WARNING_CHECKS.format(modules="".join(f'    "{each}",\n' for each in sorted(harmless)))


def only_warns(text: str) -> bool:
    """Tell whether each severity that a module gives is plainly `warning` or `hint`."""
    severities: list[ast.expr] = []
    for node in ast.walk(ast.parse(text)):
        match node:
            case (
                ast.Call(ast.Name("Rule" | "Diagnostic"), [_, severity, *_])
                | ast.Call(ast.Attribute(attr="with_severity"), [severity])
                | ast.keyword("severity", severity)
            ):
                severities.append(severity)
    return all(ast.unparse(each) in ("'warning'", "'hint'") for each in severities)


def imported_by(module: str, texts: dict[str, str]) -> list[str]:
    """List those of `texts` that a module imports, also by quoting a neighbour's name."""
    names = []
    for node in ast.walk(ast.parse(texts[module])):
        match node:
            case ast.ImportFrom(str(origin), aliases):
                names += [origin, *(f"{origin}.{each.name}" for each in aliases)]
            case ast.Import(aliases):
                names += (each.name for each in aliases)
            case ast.Constant(str(word)) if "import_module" in texts[module]:
                names.append(f"{module.rpartition('.')[0]}.{word}")
    return [name for each in names if (name := each.removeprefix("tangle_lang.")) in texts]


def table_module(rules: dict[str, str]) -> str:
    return TABLE.format(
        rules="".join(f'    "{code}": "{module}",\n' for code, module in rules.items()),
        checks="".join(f"    ({json.dumps(each)[1:-1]}),\n" for each in declared_checks()),
    )


def generated() -> Iterator[tuple[str, str]]:
    """Yield each file's path and text. The pages come last, since they read the modules."""
    if strays := KINDS.keys() ^ tree.ACTIONS.keys():
        raise SystemExit(f"`model/kinds.py` and `tree.AnyAction` must both list {listing(strays)}")
    workflow = shape_of(Workflow)
    yield "tangle_lang/schema/language.py", shapes_module(workflow, "The shape of a workflow.")
    yield "tangle_lang/model/configs.py", configs_module(workflow, "The type of each config.")
    settings = shapes_module(shape_of(Configuration), "The shape of `tangle-lang.toml`.")
    yield "tangle_lang/workspace/configuration_shape.py", settings
    rules = declared_rules()
    yield "tangle_lang/diagnostics/table.py", table_module(rules)
    yield "tangle_lang/diagnostics/warning_checks.py", warning_checks_module(rules)
    table.RULES.clear()  # It was imported before it was written.
    table.RULES.update(rules)

    from tangle_lang.cli.manual import language_page, rules_page

    yield "docs/language.md", language_page()
    yield "docs/rules.md", rules_page()


if __name__ == "__main__":
    for path, text in generated():
        (ROOT / path).write_text(text, encoding="utf-8")
