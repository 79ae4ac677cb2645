"""A script's imports and exports, and what is wrong with them."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tangle_lang.base.wording import did_you_mean, listing, quote, suggest
from tangle_lang.scripts import node22
from tangle_lang.scripts.records import Problem, SourceText
from tangle_lang.scripts.scopes import Scopes, is_type_only, names_in
from tangle_lang.scripts.tree import (
    FUNCTIONS,
    HOLE,
    ScriptNode,
    Tree,
    arguments_of,
    key_of,
    string_of,
)

_FOLDER = "/box/.wf-script/src"
_ADDRESSES = ("data:", "file:", "/")
_NOT_FUNCTIONS = ("object", "array", "string", "number", "true", "false", "null")
_ENTRY_ADVICE = "write `export default async function run(input) { … }`"


class Import(NamedTuple):
    """One name taken from a module."""

    module: str
    name: SourceText
    """The exported name, which is `default` for a default import."""
    uses: Sequence[ScriptNode]
    """The expressions that stand for it."""
    is_member: bool = False
    """Whether it is read from the whole module, so that a wrong name fails only when it is used."""


class Module:
    """A script's imports and exports."""

    def __init__(self, tree: Tree, scopes: Scopes) -> None:
        self._tree = tree
        self._scopes = scopes
        self.specifiers: list[SourceText] = []
        self.has_unfollowed_import = False
        """Whether an `import()` may bring in something that `imports` does not list."""
        self._namespaces: list[tuple[str, ScriptNode]] = []
        self.imports = [*self._static_imports(), *self._dynamic_imports()]
        self._exports = list(self._find_exports())

    def uses_of(self, module: str, *names: str) -> list[ScriptNode]:
        """List the expressions that stand for the named exports of an imported module."""
        taken = (each for each in self.imports if each.module == module)
        return [use for each in taken if each.name.value in names for use in each.uses]

    @property
    def imports_unseen_code(self) -> bool:
        """Tell whether an import may bring in code other than Node's and the platform's modules."""
        named = (each.value for each in self.specifiers)
        return self.has_unfollowed_import or any(each.startswith(_ADDRESSES) for each in named)

    def is_passed_on(self, module: str) -> bool:
        """Tell whether a module is used as a whole, so that `uses_of` may miss some uses."""
        whole = [use for name, use in self._namespaces if name == module]
        return not self._scopes.are_only_opened(whole)

    def entry_point(self) -> ScriptNode | None:
        """Return the function that the platform calls, when it is written in the script."""
        value = next(self._candidates(), None)
        return value if value and value.type in FUNCTIONS else None

    def problems(self) -> Iterator[Problem]:
        """Report missing modules, missing exports and a missing entry point."""
        for specifier in self.specifiers:
            if problem := _missing_module(specifier):
                yield problem
        type_names = {node.text for node in self._tree.all("type_identifier")}
        for each in self.imports:
            if problem := _missing_export(each, type_names):
                yield problem
        yield from self._export_problems()

    def _static_imports(self) -> Iterator[Import]:
        """Yield what the `import` statements bring in, recording each module specifier."""
        for statement in self._tree.all("import_statement", "export_statement"):
            source = statement.get("source")
            specifier = source and string_of(source)
            if specifier and not statement.is_erased and not is_type_only(statement):
                self.specifiers.append(specifier)
                for clause in statement.children:
                    for part in clause.children if clause.type == "import_clause" else ():
                        yield from self._imports_in(_normalized(specifier.value), part)

    def _imports_in(self, module: str, part: ScriptNode) -> Iterator[Import]:
        """Yield the names that one part of an `import` clause takes from a module."""
        if part.type == "identifier":
            yield Import(module, SourceText("default", part.span), self._scopes.references(part))
        elif part.type == "namespace_import":
            yield from self._members(module, self._scopes.references(part.children[0]))
        else:
            for each in part.children:
                if "type" not in each.tokens and (name := key_of(each.children[0])):
                    yield Import(module, name, self._scopes.references(each.children[-1]))

    def _dynamic_imports(self) -> Iterator[Import]:
        """Yield what `import()` calls bring in, and flag those that cannot be followed."""
        for keyword in self._tree.all("import"):
            call = keyword.parent
            given = arguments_of(call)
            specifier = string_of(given[0]) if given and not call.is_erased else None
            if not specifier:
                self.has_unfollowed_import |= bool(given) and not call.is_erased
                continue
            # A `try` or a `.catch` may be there for a module that is absent.
            is_guarded = any(each.type == "try_statement" for each in call.ancestors())
            if call.parent.type == "await_expression" and not is_guarded:
                self.specifiers.append(specifier)
                yield from self._members(_normalized(specifier.value), [call.parent])
            else:
                self.has_unfollowed_import = True

    def _members(self, module: str, namespaces: Sequence[ScriptNode]) -> Iterator[Import]:
        """Yield the names read from expressions that stand for a whole module."""
        self._namespaces += ((module, each) for each in namespaces)
        for name, uses in self._scopes.members_read(namespaces):
            yield Import(module, name, uses, is_member=True)

    def _find_exports(self) -> Iterator[tuple[SourceText, ScriptNode]]:
        """Yield each exported name, with the expression or the local name that it stands for."""
        for statement in self._tree.root.children:
            if statement.type != "export_statement" or is_type_only(statement):
                continue
            part = statement.get("declaration") or statement.get("value")
            if part is None:
                yield from _listed_exports(statement)
            elif part.is_erased:
                continue
            elif span := statement.tokens.get("default"):
                yield SourceText("default", span), part
            else:
                declarators = part.children if part.get("name") is None else [part]
                for pattern in filter(None, (each.get("name") for each in declarators)):
                    yield from (
                        (SourceText(name.text, name.span), name) for name in names_in(pattern)
                    )

    def _candidates(self) -> Iterator[ScriptNode]:
        """Yield the exports that may be the function to call, in the order that they are tried."""
        exported = {name.value: value for name, value in self._exports}
        for value in filter(None, map(exported.get, ("default", "run"))):
            if (value := self._scopes.constant(value)).type not in _NOT_FUNCTIONS:
                yield value

    def _export_problems(self) -> Iterator[Problem]:
        """Report a second default export, and a script that exports no entry point."""
        seen = set()
        for name, _ in self._exports:
            if name.value in seen and name.value == "default":
                yield Problem("syntax", name.span, "there is already a default export", "keep one")
            seen.add(name.value)
        statements = self._tree.root.children
        may_hide_it = any("*" in each.tokens or each.text.startswith(HOLE) for each in statements)
        if not may_hide_it and not any(self._candidates()):
            message = "this script exports no default or `run` function"
            yield Problem("no_entry_point", (0, 0), message, _ENTRY_ADVICE)


def _listed_exports(statement: ScriptNode) -> Iterator[tuple[SourceText, ScriptNode]]:
    """Yield each name in an `export { … }`, with the local name that it stands for."""
    for clause in statement.children:
        for each in clause.children if clause.type == "export_clause" else ():
            if "type" not in each.tokens and (name := key_of(each.children[-1])):
                yield name, each.children[0]


def _normalized(specifier: str) -> str:
    """Return a bundled module's usual spelling, for any relative path that leads to it."""
    path = posixpath.relpath(posixpath.join(_FOLDER, specifier), _FOLDER)
    return path if specifier.startswith(".") and path in node22.BUNDLED_MODULES else specifier


def _missing_module(specifier: SourceText) -> Problem | None:
    """Report an import of a module that does not exist, and say what to write."""
    name, span = specifier
    if _normalized(name) in node22.BUNDLED_MODULES or name.startswith(_ADDRESSES):
        return None
    if node22.builtin_exports(name) is not None:
        return None
    message = f"there is no module {quote(name)}"
    stem = posixpath.basename(name).partition(".")[0]
    if f"../{stem}.mjs" in node22.BUNDLED_MODULES and not name.startswith("@"):
        return Problem("import_path", span, message, f"write `../{stem}.mjs`", f"../{stem}.mjs")
    if name.startswith("."):
        meant = suggest(name, node22.BUNDLED_MODULES)
        advice = did_you_mean(meant, f"the platform has {listing(node22.BUNDLED_MODULES)}")
        return Problem("import_path", span, message, advice, meant)
    if name.startswith("node:"):
        meant = suggest(name, [f"node:{each}" for each in node22.bare_modules()])
        return Problem("import_path", span, message, did_you_mean(meant), meant)
    message = f"{quote(name)} is a package, and nothing is installed for a script"
    advice = "use Node's own modules, `fetch`, or the platform's modules such as `../hub.mjs`"
    return Problem("package_import", span, message, advice)


def _missing_export(taken: Import, type_names: set[str]) -> Problem | None:
    """Report an imported name that its module does not export."""
    module, (name, span) = taken.module, taken.name
    bundled = node22.BUNDLED_MODULES.get(module)
    exported = bundled or node22.builtin_exports(module)
    if not exported or name in exported or (taken.is_member and not bundled):
        return None
    is_type = not taken.uses and (name in type_names or name[:1].isupper())
    if is_type and not taken.is_member and module not in node22.LIBRARY_BUNDLES:
        message = f"{quote(name)} is not a value of {quote(module)}, and Node keeps this import"
        return Problem("type_import", span, message, f"write `type {name}`", f"type {name}")
    meant = None if name == "default" else suggest(name, exported)
    advice = did_you_mean(meant, f"it exports {listing(exported)}")
    if name == "default":
        advice = f"write `import * as …`, or name {listing(exported, 'or')} in braces"
    if taken.is_member or module in node22.LIBRARY_BUNDLES:
        message = f"{quote(name)} is not among the documented exports of {quote(module)}"
        return Problem("unlisted_export", span, message, advice, meant)
    return Problem(
        "unknown_export", span, f"{quote(module)} exports no {quote(name)}", advice, meant
    )
