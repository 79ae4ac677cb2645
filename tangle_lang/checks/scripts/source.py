"""What a script's own text shows to be wrong."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.checks.preconditions import when
from tangle_lang.checks.scripts.parsed import ParsedScript, parsed_scripts
from tangle_lang.diagnostics.findings import Diagnostic, Edit, Fix, Rule, replace
from tangle_lang.diagnostics.registry import rule_named
from tangle_lang.scripts.records import Problem, ProblemKind
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import ScriptRun
from tangle_lang.syntax.editing import edit_value

SYNTAX_ERROR = Rule(
    "script_syntax",
    "error",
    "logic",
    """A script is not TypeScript that the platform can run, so its step fails before any of it
    runs. Node 22 only strips types. That rules out `enum`, parameter properties, namespaces that
    hold values, casts in angle brackets, decorators, `import … =`, `export =`, `accessor` and
    `using`.""",
    """
    - script.run:
        source: |
          export default () => ({ ok: true{+,+} count: 2 });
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
    "script_import",
    "error",
    "logic",
    """A script imports a file, a package or a name that is not there, or a type without the word
    `type`. The platform's modules lie one folder above the script, and nothing is installed for it.
    It is a warning if the name fails only when it is reached, or if the module may export more than
    the platform says.""",
    """
    - script.run:
        source: |
          import * as state from "{+.+}./state.mjs";
          export default () => state.get("cursor");
    """,
)
NAME_ERROR = Rule(
    "script_name_error",
    "warning",
    "logic",
    """A script uses a name that neither it nor Node 22 defines, or assigns to a `const` or an
    import. It throws on reaching that line. `Deno`, `self`, `window` and `require` are undefined. A
    name that the script tests with `typeof` is not reported.""",
    """
    - script.run:
        source: |
          export default () => ({ id: [-self.-]crypto.randomUUID() });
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
    "enum": SYNTAX_ERROR.formerly("script_enum"),
    "needs_compiler": SYNTAX_ERROR.formerly("script_needs_compiler"),
    "not_checked": NOT_CHECKED,
    "no_entry_point": NO_ENTRY_POINT,
    "import_path": WRONG_IMPORT.formerly("script_import_path"),
    "package_import": WRONG_IMPORT.formerly("script_imports_package"),
    "type_import": WRONG_IMPORT.formerly("script_type_import"),
    "unknown_export": WRONG_IMPORT.formerly("script_unknown_export"),
    "unlisted_export": WRONG_IMPORT.with_severity("warning").formerly("script_unlisted_export"),
    "undefined_name": NAME_ERROR.formerly("script_undefined_name"),
    "constant_assigned": NAME_ERROR.formerly("script_constant_assigned"),
    "missing_await": MISSING_AWAIT,
}


@when(ScriptRun)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report the problems in each script's own code."""
    for parsed in parsed_scripts(analysis):
        # What a comment swallows explains any other problem.
        if swallowing := _swallowing_comment(parsed):
            yield swallowing
        else:
            yield from (_report(analysis, parsed, each) for each in parsed.script.problems)


def _report(analysis: Analysis, parsed: ParsedScript, problem: Problem) -> Diagnostic:
    """Turn a problem in a script into a finding in the workflow's file."""
    span, advice, fix = parsed.in_file(problem.span), problem.help, None
    if problem.kind == "no_entry_point":
        span = analysis.source_map.key(parsed.action, "source")
    elif problem.kind == "syntax" and _has_joined_lines(parsed):
        advice = "YAML joins these lines: write `source: |` if the script needs its line breaks"
    if problem.replacement:
        # No fix inside a script is safe: only running it shows what the author meant.
        edits = edit_value(parsed.source, parsed.node, [Edit(problem.span, problem.replacement)])
        fix = Fix(f"Write {quote(problem.replacement)}", edits, safe=False)
    if problem.kind == "reply_not_opened":  # That rule's module is loaded only if needed.
        rule = rule_named("unknown_field").formerly("script_tool_result")
    else:
        rule = _RULES[problem.kind]
    return rule.at(span, problem.message, advice, fix)


def _has_joined_lines(parsed: ParsedScript) -> bool:
    """Tell whether YAML folds some of a script's lines together."""
    code = parsed.config["source"].strip()
    written = parsed.source[parsed.in_file((0, len(code)))]
    return parsed.node.style != "|" and written.count("\n") > code.count("\n")


def _swallowing_comment(parsed: ParsedScript) -> Diagnostic | None:
    """Report a `//` comment that swallows the next lines of a script written with `>`."""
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
