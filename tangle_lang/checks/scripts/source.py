"""What a script's own text shows to be wrong."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.checks.preconditions import when
from tangle_lang.checks.scripts.parsed import ParsedScript, parsed_scripts
from tangle_lang.diagnostics.findings import Diagnostic, Edit, Fix, Rule, replace
from tangle_lang.scripts.records import Problem, ProblemKind
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import ScriptRun
from tangle_lang.syntax.editing import edit_value

SYNTAX_ERROR = Rule(
    "script_syntax",
    "error",
    "logic",
    """A script is not valid TypeScript, so its step fails before any of it runs.""",
    """
    - script.run:
        source: |
          export default () => ({ ok: true{+,+} count: 2 });
    """,
)
ENUM = Rule(
    "script_enum",
    "error",
    "logic",
    """A script declares an `enum`. The platform only strips types, which cannot handle one.""",
    """
    - script.run:
        source: |
          [-enum Tier { Gold }-]{+const Tier = { Gold: 0 } as const;+}
          export default () => Tier.Gold;
    """,
)
NEEDS_COMPILER = Rule(
    "script_needs_compiler",
    "error",
    "logic",
    """A script uses syntax that needs a compiler, and the platform's Node 22 only strips types.
    That rules out parameter properties, namespaces that hold values, casts in angle brackets,
    decorators, `import … =`, `export =`, `accessor` and `using`.""",
    """
    - script.run:
        source: |
          export default (input?: unknown) => [-<string>input-]{+input as string+};
    """,
)
NOT_CHECKED = Rule(
    "script_not_checked",
    "hint",
    "tooling",
    """The checker cannot read a script that may be valid, so it checks nothing in it and knows
    nothing of its output. A few rare forms are newer than its grammar, and an expression in
    `source` may complete a statement.""",
    """
    - script.run:
        source: |
          export type [-*-]{+{ Stats }+} from "node:fs";
          export default () => 1;
    """,
)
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
    """A script imports a file or a built-in module that does not exist. The platform's modules lie
    one folder above the script.""",
    """
    - script.run:
        source: |
          import * as state from "{+.+}./state.mjs";
          export default () => state.get("cursor");
    """,
)
PACKAGE_IMPORT = Rule(
    "script_imports_package",
    "error",
    "logic",
    """A script imports a package. There is no build step, so nothing is installed for it.""",
    """
    - script.run:
        source: |
          import { [-v4-]{+randomUUID+} as newId } from "[-uuid-]{+node:crypto+}";
          export default () => ({ id: newId() });
    """,
)
TYPE_IMPORT = Rule(
    "script_type_import",
    "error",
    "logic",
    """A script imports a type without the word `type`. Node keeps such an import, finds no value
    of that name, and refuses the script.""",
    """
    - script.run:
        source: |
          import { statSync, {+type +}StatOptions } from "node:fs";
          export default (options?: StatOptions) => statSync(".", options).size;
    """,
)
UNKNOWN_EXPORT = Rule(
    "script_unknown_export",
    "error",
    "logic",
    """A script imports a name that the module does not export, so Node refuses the script.""",
    """
    - script.run:
        source: |
          import { [-emit-]{+emitFile+} as save } from "../artifacts.mjs";
          export default () => save("a.csv", "a,b", "text/csv");
    """,
)
UNLISTED_EXPORT = Rule(
    "script_unlisted_export",
    "warning",
    "logic",
    """A script uses a name that one of the platform's modules is not documented to export. A name
    read from `import * as` fails only when it is reached, and `../sdk.mjs` and `../loops.mjs` may
    export more than the platform says.""",
    """
    - script.run:
        source: |
          import * as state from "../state.mjs";
          export default () => state.[-put-]{+set+}("cursor", 1);
    """,
)
UNDEFINED_NAME = Rule(
    "script_undefined_name",
    "warning",
    "logic",
    """A script uses a name that neither it nor Node 22 defines, so it throws on reaching it.
    `Deno`, `self`, `window` and `require` are among those. A name that the script tests with
    `typeof` is not reported.""",
    """
    - script.run:
        source: |
          export default () => ({ id: [-self.-]crypto.randomUUID() });
    """,
)
CONSTANT_ASSIGNED = Rule(
    "script_constant_assigned",
    "warning",
    "logic",
    """A script assigns to a `const` or an import, so it throws on reaching that line.""",
    """
    - script.run:
        source: |
          export default () => { [-const-]{+let+} total = 0; total += 1; return { total }; };
    """,
)
MISSING_AWAIT = Rule(
    "script_missing_await",
    "warning",
    "logic",
    """A script does not await a promise. A promise is always truthy and becomes `{}` as JSON, and a
    call of the state, the artifacts or the Hub that nothing waits for may be cut off.""",
    """
    - script.run:
        source: |
          import * as state from "../state.mjs";
          export default async () => ({ cursor: {+await +}state.get("cursor") });
    """,
)
REPLY_NOT_OPENED = Rule(
    "script_tool_result",
    "warning",
    "logic",
    """A script reads a tool's answer straight from what `hub.tools.invoke` gives. The answer is
    under `result`.""",
    """
    - script.run:
        connections: [gmail]
        source: |
          import { HubClient } from "../hub.mjs";
          export default async () => {
            const reply = await HubClient.fromEnv().tools.invoke("gmail.list_messages", {});
            return reply{+.result+}.messages;
          };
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

_RULES: dict[ProblemKind, Rule] = {
    "syntax": SYNTAX_ERROR,
    "enum": ENUM,
    "needs_compiler": NEEDS_COMPILER,
    "not_checked": NOT_CHECKED,
    "no_entry_point": NO_ENTRY_POINT,
    "import_path": WRONG_IMPORT,
    "package_import": PACKAGE_IMPORT,
    "type_import": TYPE_IMPORT,
    "unknown_export": UNKNOWN_EXPORT,
    "unlisted_export": UNLISTED_EXPORT,
    "undefined_name": UNDEFINED_NAME,
    "constant_assigned": CONSTANT_ASSIGNED,
    "missing_await": MISSING_AWAIT,
    "reply_not_opened": REPLY_NOT_OPENED,
}


@when(ScriptRun)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    for parsed in parsed_scripts(analysis):
        # What a comment swallows explains any other problem.
        if swallowing := _swallowing_comment(parsed):
            yield swallowing
        else:
            yield from (_report(analysis, parsed, each) for each in parsed.script.problems)


def _report(analysis: Analysis, parsed: ParsedScript, problem: Problem) -> Diagnostic:
    span, advice, fix = parsed.in_file(problem.span), problem.help, None
    if problem.kind == "no_entry_point":
        span = analysis.source_map.key(parsed.action, "source")
    elif problem.kind == "syntax" and _has_joined_lines(parsed):
        advice = "YAML joins these lines: write `source: |` if the script needs its line breaks"
    if problem.replacement:
        # No fix inside a script is safe: only running it shows what the author meant.
        edits = edit_value(parsed.source, parsed.node, [Edit(problem.span, problem.replacement)])
        fix = Fix(f"Write {quote(problem.replacement)}", edits, safe=False)
    return _RULES[problem.kind].at(span, problem.message, advice, fix)


def _has_joined_lines(parsed: ParsedScript) -> bool:
    code = parsed.config["source"].strip()
    written = parsed.source[parsed.in_file((0, len(code)))]
    return parsed.node.style != "|" and written.count("\n") > code.count("\n")


def _swallowing_comment(parsed: ParsedScript) -> Diagnostic | None:
    node = parsed.node
    for start, end in parsed.script.line_comments if node.style == ">" else ():
        _, *swallowed = parsed.source[parsed.in_file((start, end))].splitlines()
        if not all(line.lstrip().startswith("//") for line in swallowed):
            fix = replace((node.start, node.start + 1), "|", "Write `|`", safe=False)
            message = "`>` joins the lines, so this comment swallows the code after it"
            return FOLDED_SCRIPT.at(
                parsed.in_file((start, start + 2)), message, "write `source: |`", fix
            )
    return None
