"""Puts a request at a cursor in a script to TypeScript, and its answer in terms of the YAML."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar
from urllib.parse import urlsplit

from cattrs import Converter
from lsprotocol import types as lsp
from lsprotocol.converters import get_converter

from tangle_lang.base.source import Span
from tangle_lang.base.values import Json
from tangle_lang.checks.scripts.parsed import ParsedScript
from tangle_lang.ide.scripts import passed_key
from tangle_lang.scripts import node22
from tangle_lang.scripts.tree import HOLE
from tangle_lang.syntax.scalars import escaped
from tangle_lang.typescript.deno import Deno
from tangle_lang.typescript.modules import ScriptModule
from tangle_lsp.convert import documentation, markup
from tangle_lsp.documents import OpenDocument
from tangle_lsp.server import Server

_SPECIFIER = re.compile(r"""\b(?:from|import)\s*\(?\s*["']([^"'\n]*)\Z""")
_WORD = re.compile(r"(?<![\w$])[\w$]*\Z")
_GLOBAL_RANK = "15"
"""How TypeScript's `sortText` starts for a global or a keyword."""


class Question:
    """A request about a script, for TypeScript.

    `ask` runs on the worker's thread, and the other methods on the server's loop.
    """

    method: ClassVar[str]

    def __init__(
        self, server: Server, document: OpenDocument, parsed: ParsedScript, offset: int
    ) -> None:
        self._server = server
        self._file, self._convert = document.file, document.convert  # of the version asked about
        self._cursor = offset
        self._module = ScriptModule(parsed)
        self._offset = self._module.offset_of(offset)
        self._uri = ""

    def known_answer(self, params: Any) -> Json:
        """Return the answer if it takes no TypeScript, or else None."""
        return None

    def ask(self, deno: Deno) -> Json:
        """Send the script to Deno, and return its response to this request at the cursor."""
        (self._uri,) = deno.show([self._module.text])
        place = {
            "textDocument": {"uri": self._uri},
            "position": self._module.position(self._offset),
        }
        return deno.request(self.method, place)

    def answer(self, found: Json) -> Json:
        """Convert Deno's response to the result for the editor."""
        raise NotImplementedError

    def _in_file(self, range_: Json) -> Span:
        """Convert a range in the script's module to a span in the workflow file."""
        return self._module.parsed.in_file(self._module.span(range_))

    def _range(self, span: Span) -> Json:
        """Convert a span to an LSP range, as JSON."""
        return _json(self._convert.range(span))

    def _documentation(self, given: Json, capability: str) -> Json:
        """Convert Deno's documentation to JSON in a format that the client supports."""
        formats = self._server.capability(f"text_document.{capability}.documentation_format")
        return _json(documentation(_markdown(given), formats))


class Hovering(Question):
    method = lsp.TEXT_DOCUMENT_HOVER

    def answer(self, found: Json) -> Json:
        """Convert Deno's hover to one for the workflow file."""
        if not found:
            return None
        formats = self._server.capability("text_document.hover.content_format")
        contents = _json(markup(_markdown(found["contents"]), formats))
        return {"contents": contents, "range": self._range(self._in_file(found["range"]))}


class Signing(Question):
    method = lsp.TEXT_DOCUMENT_SIGNATURE_HELP

    def answer(self, found: Json) -> Json:
        """Convert Deno's signature help to the client's documentation format."""
        if not found or not found["signatures"]:
            return None
        for signature in found["signatures"]:
            for each in (signature, *signature.get("parameters", ())):
                given = each.pop("documentation", None)
                if text := self._documentation(given, "signature_help.signature_information"):
                    each["documentation"] = text
        active = found["signatures"][found.get("activeSignature", 0)]
        return {"activeParameter": active.get("activeParameter", 0), **found}  # for older clients


class Defining(Question):
    method = lsp.TEXT_DOCUMENT_DEFINITION

    def known_answer(self, params: Any) -> Json:
        """Return the location of the input key at the cursor, which needs no call to Deno."""
        key = passed_key(self._file, self._module.parsed, self._cursor)
        return key and [_json(self._convert.location(key))]

    def ask(self, deno: Deno) -> Json:
        """Ask Deno for the definitions at the cursor, and return their URIs and ranges."""
        links = super().ask(deno) or []
        return [(_as_file(deno, each["targetUri"]), each["targetSelectionRange"]) for each in links]

    def answer(self, found: Json) -> Json:
        """Convert Deno's definitions to locations, mapping the script's to the workflow."""
        return [
            _json(self._convert.location(self._in_file(range_)))
            if uri == self._uri
            else {"uri": uri, "range": range_}
            for uri, range_ in found or ()
        ] or None


class Completing(Question):
    method = lsp.TEXT_DOCUMENT_COMPLETION

    def known_answer(self, params: Any) -> Json:
        """Return the completions that need no call to Deno, such as module names, or None."""
        self._items: list[Json] = []
        if typed := _SPECIFIER.search(self._before):  # Deno would offer the registries' packages.
            names = [*node22.BUNDLED_MODULES, *(f"node:{each}" for each in node22.bare_modules())]
            span, kind = (self._cursor - len(typed[1]), self._cursor), lsp.CompletionItemKind.Module
            edits = (self._edit(span, name) for name in names)
            items = [{"label": e["newText"], "kind": kind.value, "textEdit": e} for e in edits]
            return {"isIncomplete": False, "items": items}
        trigger = params.context and params.context.trigger_character
        is_for_yaml = trigger and trigger not in ".\"'"
        return {"isIncomplete": False, "items": []} if is_for_yaml else None

    def answer(self, found: Json) -> Json:
        """Convert Deno's completions for the editor, keeping those the platform has."""
        self._items = list(filter(_is_on_the_platform, found["items"])) if found else []
        word = _WORD.search(self._before)
        typed = self._cursor - (len(word[0]) if word else 0), self._cursor
        items = [self._item(each, typed) for each in self._items]
        return {"isIncomplete": False, "items": items}

    def details(
        self, item: lsp.CompletionItem, reply: Callable[[Json], None]
    ) -> tuple[Callable[[Deno], Json], Callable[[Json], None]]:
        """Return the work that finds an item's type and documentation, and what follows it."""
        original = next((each for each in self._items if each["label"] == item.label), None)

        def ask(deno: Deno) -> Json:
            """Ask Deno to resolve the completion item's details."""
            deno.show([self._module.text])
            return original and deno.request(lsp.COMPLETION_ITEM_RESOLVE, original)

        def answer(found: Json) -> None:
            """Reply with the completion item, plus Deno's detail and documentation."""
            found = found or {}
            text = self._documentation(found.get("documentation"), "completion.completion_item")
            more = {"detail": found.get("detail"), "documentation": text}
            reply(_json(item) | {key: value for key, value in more.items() if value})

        return ask, answer

    @property
    def _before(self) -> str:
        """Return the text of the line up to the cursor."""
        return self._file.source[self._file.source.line_at(self._cursor)[0], self._cursor]

    def _item(self, item: Json, typed: Span) -> Json:
        """Convert one of Deno's completion items to one that edits the workflow file."""
        span, text = typed, item.get("insertText") or item.get("filterText") or item["label"]
        if edit := item.get("textEdit"):
            start, _ = self._in_file(edit.get("range") or edit["insert"])
            span, text = (min(start, self._cursor), self._cursor), edit["newText"]
        kept = {
            key: item[key] for key in ("label", "kind", "sortText", "filterText") if key in item
        }
        return kept | {"textEdit": self._edit(span, text), "data": "script"}

    def _edit(self, span: Span, text: str) -> Json:
        """Return an LSP text edit, with its text escaped for the script's YAML string."""
        return {
            "range": self._range(span),
            "newText": escaped(text, self._module.parsed.node.style),
        }


QUESTIONS: dict[str, type[Question]] = {
    each.method: each for each in (Hovering, Signing, Defining, Completing)
}


def _is_on_the_platform(item: Json) -> bool:
    """Tell whether a completion exists on the platform. The globals that only Deno has do not."""
    is_value = item.get("kind") in (3, 6, 7, 9)  # A function, variable, class or namespace.
    is_global = is_value and item.get("sortText", "").startswith(_GLOBAL_RANK)
    is_ours = HOLE in item["label"] or item["label"] == "__Arrived"
    return not is_ours and (not is_global or item["label"] in node22.global_names())


def _as_file(deno: Deno, uri: str) -> str:
    """Write out a declaration that lives inside Deno, so that any editor can open it."""
    if not uri.startswith("deno:"):
        return uri
    path = deno.home / "library" / urlsplit(uri).path.replace("/", "_").removeprefix("_asset_")
    if not path.exists():
        text = deno.request("deno/virtualTextDocument", {"textDocument": {"uri": uri}})
        path.parent.mkdir(exist_ok=True)
        path.write_text(text or "", encoding="utf-8", newline="")
    return path.as_uri()


def _markdown(given: Json) -> str:
    """Extract the Markdown text from Deno's documentation."""
    text: str = given.get("value", "") if isinstance(given, dict) else given or ""
    return text.replace("```tsx", "```typescript").strip()


@cache
def _converter() -> Converter:
    """Return the converter between LSP objects and JSON."""
    return get_converter()


def _json(value: object) -> Json:
    """Convert an LSP object to JSON data."""
    return _converter().unstructure(value)
