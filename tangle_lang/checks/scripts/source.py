"""What will fail in a script. Its text is searched, not parsed, so the rules are narrow."""

import re
from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Source
from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Diagnostic, Edit, Fix, Rule, replace
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import Action, ScriptRun
from tangle_lang.syntax.editing import edit_value
from tangle_lang.syntax.nodes import Scalar
from tangle_lang.syntax.offsets import span_in

NO_ENTRY_POINT = Rule(
    "script_without_run",
    "error",
    "logic",
    """A script exports neither a default function nor one named `run`, so the step fails.""",
    """
    - script.run:
        source: |
          {+export +}function run() { return { ok: true }; }
    """,
)
WRONG_IMPORT = Rule(
    "script_import_path",
    "error",
    "logic",
    """A script imports one of the platform's modules from the wrong place. They lie one folder
    above the script.""",
    """
    - script.run:
        source: |
          import * as state from "{+.+}./state.mjs";
          export default () => state.get("cursor");
    """,
)
FOLDED_SCRIPT = Rule(
    "folded_script",
    "warning",
    "logic",
    """A script is written with `>`, which joins its lines, so a `//` comment swallows the code
    after it.""",
    """
    - script.run:
        source: [->-]{+|+}
          export default () => ({ ok: true }); // for now
          console.log("loaded");
    """,
)
NEEDS_COMPILER = Rule(
    "script_enum",
    "warning",
    "logic",
    """A script declares an `enum`. The platform only strips types, which cannot handle one.""",
    """
    - script.run:
        source: |
          [-enum Tier { Gold }-]{+const Tier = { Gold: 0 } as const;+}
          export default () => Tier.Gold;
    """,
)
HUB_WITHOUT_CONNECTIONS = Rule(
    "hub_without_connections",
    "warning",
    "logic",
    """A script calls `HubClient.fromEnv()`, which throws unless the step has `connections`.""",
    """
    - script.run:{+
        connections: [gmail]+}
        source: |
          import { HubClient } from "../hub.mjs";
          export default () => HubClient.fromEnv().tools.invoke("gmail.list_messages", {});
    """,
)
HOST_NOT_ALLOWED = Rule(
    "host_not_allowed",
    "warning",
    "logic",
    """A script fetches a host that `egress.allowDomains` does not list. The proxy answers 403, and
    `fetch` does not throw on a status. Package registries, git hosts and model APIs need no
    entry.""",
    """
    - script.run:{+
        egress: { allowDomains: [prices.example.com] }+}
        source: |
          export default async () => (await fetch("https://prices.example.com/today")).json();
    """,
)

_COMMENT_OR_STRING = lazy_pattern(
    r"""(?P<comment>(?<![:\\])//.*|/\*[\s\S]*?(?:\*/|\Z))"""
    r"""|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|`(?:[^`\\]|\\[\s\S])*`?"""
)
_LINE_COMMENT = lazy_pattern(r"^[ \t]*//.*", re.MULTILINE)
_EXPORT = lazy_pattern(
    r"\bexport\s*(?:default\b|\*|(?:async\s+)?function[\s*]+run\b|\{[^}]{0,2000}\b(?:run|default)\b"
    r"|(?:const|let|var)\s*(?:run\b|[{\[]|[^;]{0,2000},\s*run\s*=))"
)
_SIBLING = lazy_pattern(
    r"""\b(?:from|import)[\s(]*["']((?:\./)?(?:hub|state|artifacts)\.mjs)["']"""
)
_ENUM = lazy_pattern(r"^[ \t]*(?:export +)?(?:const +)?(enum) +\w+ *\{", re.MULTILINE)
_HUB_CLIENT = lazy_pattern(r"\bHubClient\.fromEnv\b")
_FETCH = lazy_pattern(
    r"""(?<![\w."'`])fetch\(\s*["'`]https?://([a-zA-Z0-9.-]+\.[a-zA-Z]{2,})(?=[/:?#]|["'`]\s*[,)])"""
)
# The platform does not publish its default hosts, so whole families of names are let through.
_MAY_BE_DEFAULT = lazy_pattern(
    r"(?:^|\.)(?:npmjs|yarnpkg|jsr|pypi|pythonhosted|crates|golang|rubygems|maven|github"
    r"|githubusercontent|gitlab|bitbucket|openai|anthropic|openrouter|mistral|groq|deepseek"
    r"|together|huggingface|generativelanguage\.googleapis|tangle)\.[a-z]+$"
)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    for script in analysis.written_as(ScriptRun):
        node = analysis.source_map.text(script, "source")
        if not node:
            continue
        code = _COMMENT_OR_STRING.sub(_blank_comment, node.value)
        # A comment that swallows code may be what hides the export.
        if found := _swallowing_comment(analysis.source, node) or _no_entry_point(
            analysis, script, node
        ):
            yield found
        yield from _enum(analysis.source, node, code)
        yield from _imports(analysis.source, node, code)
        if isinstance(script, ScriptRun):
            yield from _access(analysis.source, script, node, code)


def _blank_comment(found: re.Match[str]) -> str:
    return _blank(found) if found["comment"] else found[0]


def _blank(found: re.Match[str]) -> str:
    return " " * len(found[0])


def _swallowing_comment(source: Source, node: Scalar) -> Diagnostic | None:
    if node.style != ">":
        return None
    for found in _COMMENT_OR_STRING.finditer(node.value):
        if not found[0].startswith("//"):
            continue
        _, *swallowed = source[span_in(source, node, *found.span())].split("\n")
        if not all(line.lstrip().startswith("//") for line in swallowed):
            fix = replace((node.start, node.start + 1), "|", "Write `|`", safe=False)
            span = span_in(source, node, found.start(), found.start() + 2)
            message = "`>` joins the lines, so this comment swallows the code after it"
            return FOLDED_SCRIPT.at(span, message, "write `source: |`", fix)
    return None


def _no_entry_point(analysis: Analysis, script: Action, node: Scalar) -> Diagnostic | None:
    if "${" in node.value or _EXPORT.search(_LINE_COMMENT.sub("", node.value)):
        return None
    message = "this script exports no default or `run` function"
    advice = "write `export default async function run(input) { … }`"
    return NO_ENTRY_POINT.at(analysis.source_map.key(script, "source"), message, advice)


def _enum(source: Source, node: Scalar, code: str) -> Iterator[Diagnostic]:
    if "enum " in code and (found := _ENUM.search(_COMMENT_OR_STRING.sub(_blank, code))):
        span = span_in(source, node, *found.span(1))
        message = "the platform cannot run an `enum`"
        yield NEEDS_COMPILER.at(span, message, "use an object `as const`")


def _imports(source: Source, node: Scalar, code: str) -> Iterator[Diagnostic]:
    for found in _SIBLING.finditer(code):
        meant = "../" + found[1].removeprefix("./")
        edits = edit_value(source, node, [Edit(found.span(1), meant)])
        yield WRONG_IMPORT.at(
            span_in(source, node, *found.span(1)),
            f"there is no module {quote(found[1])}",
            f"write `{meant}`",
            Fix(f"Write `{meant}`", edits, safe=False),
        )


def _access(source: Source, script: Action, node: Scalar, code: str) -> Iterator[Diagnostic]:
    if not script.strings("connections") and (found := _HUB_CLIENT.search(code)):
        message = "this throws, because the step grants no `connections`"
        advice = "list the providers that the script calls, as in `connections: [gmail]`"
        yield HUB_WITHOUT_CONNECTIONS.at(span_in(source, node, *found.span()), message, advice)
    allowed = set(script.strings("egress", "allowDomains"))
    is_isolate = script.setting("execution") == "isolate"
    for found in _FETCH.finditer(code):
        host, span = found[1].lower(), span_in(source, node, *found.span(1))
        if is_isolate:
            yield HOST_NOT_ALLOWED.at(span, "an isolate has no network", "remove `execution`")
        elif host not in allowed and not _MAY_BE_DEFAULT.search(host):
            allowed.add(host)  # once is enough
            message = f"the sandbox may not reach {quote(host)}"
            yield HOST_NOT_ALLOWED.at(span, message, "add it to `egress.allowDomains`")
