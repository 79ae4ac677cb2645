"""Expressions that give a tool, or an agent's `source`, a value that it cannot use.

Every expression expands to text, so a schema accepts it anywhere. Its type and its path still
show what that text will be.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tangle_lang.base.source import KeyPath, dotted
from tangle_lang.base.types import ANY, NUMBER, OPEN_OBJECT, STRING, Type
from tangle_lang.base.values import Json
from tangle_lang.base.wording import listing, quote, series
from tangle_lang.catalog.formats import (
    Format,
    described_format,
    format_named,
    format_of_input,
    id_meant,
)
from tangle_lang.catalog.hub import provider_of
from tangle_lang.catalog.inputs import input_type
from tangle_lang.catalog.keys import words
from tangle_lang.catalog.tool_facts import tool_facts
from tangle_lang.checks.aliases import used_at
from tangle_lang.checks.preconditions import has_source, may_show_money, shows_a_whole_step, when
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.expressions.tree import Path, accessor
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.hub_uses import ConfiguredCall, described_tool, tool_calls
from tangle_lang.semantic.sites import Read, Site
from tangle_lang.semantic.tree import (
    Action,
    AgentRun,
    Decision,
    IntegrationInvoke,
    Notify,
    ScriptRun,
    WorkflowRun,
)
from tangle_lang.syntax.editing import respell

MISMATCHED_INPUT = Rule(
    "mismatched_input",
    "warning",
    "data",
    """An expression gives a tool, or an agent's `source`, a value of the wrong sort. Examples are
    an object as `owner`, `full_name` as `repo`, a title or an `id` as `pull_number`, text where a
    list is wanted, dollars for cents, an id of another kind, and `start` copied into `end`. The
    platform saves the workflow, and the call then fails or hits the wrong thing.""",
    """
    on:
      provider_event: { connection: github, event: pull_request }
    do:
      - integration.invoke:
          path: github.pulls.get
          input:
            owner: ${trigger.payload.repository.owner.login}
            repo: ${trigger.payload.repository.[-full_name-]{+name+}}
            pull_number: ${trigger.payload.pull_request.number}
    """,
    needs="catalog",
)


class _Role(NamedTuple):
    """What an input means, beyond its type."""

    name: str
    """Its name in `tool_facts.json`."""
    wants: str
    type: Type


_OWNER = _Role("owner", "the login of the repository's owner", STRING)
_REPO = _Role("repo", "the repository's name without its owner", STRING)
_CLONED_REPO = _Role("cloned-repo", "`owner/name` or the repository's URL", STRING)
_NUMBER = _Role("number", "the number that GitHub shows after `#`", NUMBER)
_REF = _Role("ref", "a branch, a tag or a commit", STRING)
_ADDRESS = _Role("address", "an email address", ANY)
_ROLES = {each.name: each for each in (_OWNER, _REPO, _NUMBER, _ADDRESS)}
_SOURCE = {"repo": _CLONED_REPO, "pr": _NUMBER, "ref": _REF}

_NUMBER_OF_ISSUE = Path("trigger", ("payload", "issue", "number"))
_LIST_ADVICE = "write a list, with one item for each value"


class _Input(NamedTuple):
    """A string with expressions that fills an input, and what that input takes."""

    site: Site
    name: str
    subject: str
    """How a message refers to it."""
    wanted: Type
    role: _Role | None
    format: Format | None = None
    refused: Sequence[str] = ()
    """Values that its type allows, and that this call may not have."""


@when(IntegrationInvoke, Decision, WorkflowRun, has_source, shows_a_whole_step, may_show_money)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report expressions that give a tool or an agent's `source` a value of the wrong sort."""
    calls = list(tool_calls(analysis))
    inputs = [each for call in calls for each in _tool_inputs(analysis, call)]
    for agent in analysis.actions(AgentRun):
        for name, role in _SOURCE.items():
            if "source" in agent.config and (site := analysis.template_at(agent, "source", name)):
                inputs.append(_Input(site, name, f"`source.{name}`", role.type, role))
    for run in analysis.actions(WorkflowRun):
        inputs += _inputs_of_child(analysis, run)
    inputs += _texts_for_people(analysis) if any(map(_is_an_agents_output, analysis.reads)) else ()
    inputs += _sums_in_cents(analysis) if may_show_money.holds(analysis) else ()
    for call in calls:
        yield from _full_name_as_repo(call)
    for each in inputs:
        holes = each.site.holes
        if holes and all(hole.expression for hole in holes):
            is_whole = (holes[0].start, holes[0].end) == (0, len(each.site.node.value.rstrip()))
            if found := _expression(analysis, each) if is_whole else _text(each) or _dump(each):
                yield used_at(analysis, each.site.path, found)


def _tool_inputs(analysis: Analysis, call: ConfiguredCall) -> Iterator[_Input]:
    """Yield each input of a call that holds an expression and has a known type or role."""
    path, prefix = call.path.value, (*call.where, "input")
    tool = described_tool(analysis.environment, path)
    for site in analysis.templates_of(call.action):
        keys = site.keys[len(prefix) :]
        if site.keys[: len(prefix)] == prefix and keys:
            wanted = input_type(tool, keys) if tool else _by_name(keys)
            role = _role(path, call.input, keys)
            wanted = role.type if role and (wanted is ANY or not tool) else wanted
            format = format_of_input(path, keys)
            if tool and not format and "number" in wanted.kinds:
                format = described_format(tool, keys)
            if wanted is not ANY or role or format:
                name = next((key for key in reversed(keys) if isinstance(key, str)), "")
                of_app = tool_facts().formats.refused_of_app if call.acts_as_app else {}
                refused = of_app.get(path, {}).get(name, ())
                yield _Input(
                    site, name, f"`{dotted(keys)}` of `{path}`", wanted, role, format, refused
                )


def _texts_for_people(analysis: Analysis) -> Iterator[_Input]:
    """Yield each message in a `notify`, and each question, that holds an agent's whole output."""
    for action in (*analysis.actions(Notify), *analysis.actions(Decision)):
        names = tool_facts().message_inputs if isinstance(action, Notify) else ("title", "prompt")
        for site in (each for each in analysis.templates_of(action) if each.keys[-1] in names):
            if any(map(_is_an_agents_output, site.reads)):
                yield _Input(site, "text", f"`{dotted(site.keys)}`", STRING, None)


def _is_an_agents_output(read: Read) -> bool:
    return read.path.root != "trigger" and "traceRef" in read.resolution.result.fields


def _sums_in_cents(analysis: Analysis) -> Iterator[_Input]:
    """Yield each value in a `notify` whose key says that it is in cents."""
    for site in (each for post in analysis.actions(Notify) for each in analysis.templates_of(post)):
        if words(name := str(site.keys[-1]))[-1:] == ["cents"]:
            yield _Input(site, name, f"`{dotted(site.keys)}`", ANY, None, format_named("cents"))


def _by_name(keys: KeyPath) -> Type:
    """Guess the type of an unknown tool's input from its name: `chargeId` is a string."""
    name = words(str(keys[0]))
    return STRING if len(keys) == 1 and len(name) > 1 and name[-1] == "id" else ANY


def _inputs_of_child(analysis: Analysis, run: WorkflowRun) -> Iterator[_Input]:
    """Yield each input that a child hands on, as it is, to a `source` or to a GitHub tool."""
    from tangle_lang.semantic.family import child_of

    child, seen = child_of(analysis.environment, run), set()
    for action in child.program.actions if child else ():
        for at, (path, *more) in action.templates:
            if more or not isinstance(path, Path) or path.root != "trigger":
                continue
            keys = [key for key in path.segments if key is not None]
            site, role = analysis.template_at(run, "input", *keys), _role_in_child(action, at)
            if site and role and site not in seen:
                seen.add(site)
                yield _Input(site, str(at[-1]), f"the child's `{dotted(at)}`", role.type, role)


def _role_in_child(action: Action, at: KeyPath) -> _Role | None:
    """Return the role of a key in a child's action, if it names something on GitHub."""
    name = str(at[-1])
    if isinstance(action, AgentRun) and at[:-1] == ("source",):
        return _SOURCE.get(name)
    call = action.config_of(IntegrationInvoke)
    role = call and at[:-1] == ("input",) and _role(call["path"], call.get("input", {}), at[1:])
    return role if role and role is not _ADDRESS else None


def _role(tool: str, given: Mapping[str, Json], keys: KeyPath) -> _Role | None:
    """Return an input's role. Those of a repository count only beside an `owner`."""
    role = _ROLES.get(tool_facts().values.roles.get(provider_of(tool), {}).get(str(keys[0]), ""))
    return role if role is _ADDRESS or (len(keys) == 1 and "owner" in given) else None


def _full_name_as_repo(call: ConfiguredCall) -> Iterator[Diagnostic]:
    """Report a literal `repo` that includes its owner."""
    value, repo = str(call.input.get("repo")), call.node.text("input", "repo")
    if (
        repo
        and "/" in value
        and "${" not in value
        and _role(call.path.value, call.input, ("repo",))
    ):
        name = value.rstrip("/").rpartition("/")[2]
        message = f"`repo` of `{call.path.value}` takes {_REPO.wants}"
        fix = respell(repo, name, safe=False)
        yield MISMATCHED_INPUT.at(repo.span, message, f"write {quote(name)}", fix)


def _text(given: _Input) -> Diagnostic | None:
    """Report a template with text around its expressions, if the input cannot take such text."""
    site, kinds = given.site, given.wanted.kinds
    text = site.node.value
    for hole in reversed(site.holes):
        text = text[: hole.start] + "0" + text[hole.end :]
    if given.role in (_OWNER, _REPO) and "/" in text:
        message = f"{given.subject} takes {given.role and given.role.wants}, which has no `/`"
        return MISMATCHED_INPUT.at(site.node.span, message, "give `owner` and `repo` separately")
    could_be_json = text.lstrip().startswith(("[", "{")) and kinds & {"array", "object"}
    could_be_number = "number" in kinds and not text.strip("0123456789.- \n")
    if "string" in kinds or could_be_json or could_be_number or not text.strip("0 \n"):
        return None
    message = f"{given.subject} must be {given.wanted.in_words()}, and this is text"
    advice = _LIST_ADVICE if "array" in kinds else "leave only the `${…}`"
    return MISMATCHED_INPUT.at(site.node.span, message, advice)


def _dump(given: _Input) -> Diagnostic | None:
    """Report an object, such as a user or a label, that is put in a sentence and shows as JSON."""
    if "```" in given.site.node.value or given.site.node.value.lstrip().startswith(("{", "[")):
        return None
    for read in given.site.reads:
        found = read.resolution.result
        if read.function not in (None, "join") or read.resolution.missing is not None:
            continue
        shown = (found.element() or ANY) if read.function else found
        for mark, name in tool_facts().values.shown_fields.items():
            if shown.kinds <= {"object", "null"} and mark in shown.fields and name in shown.fields:
                message = f"{quote(read.path)} goes into this text as JSON"
                end = "[]" * bool(read.function) + accessor(name)
                return MISMATCHED_INPUT.at(read.span, message, f"write `{read.path}{end}`")
    return None


def _expression(analysis: Analysis, given: _Input) -> Diagnostic | None:
    """Report a template that is one expression, if its value does not suit the input."""
    site, expression = given.site, given.site.holes[0].expression
    if not expression or any(each.resolution.missing is not None for each in site.reads):
        return None
    read = site.reads[0] if isinstance(expression, Path) else None
    if read and (
        found := _wrong_role(analysis, given, read) or _wrong_number(analysis, given, read)
    ):
        return found
    actual = analysis.typer.type_of(site.scope, expression)
    if read and read.step and not read.fields and isinstance(read.step.action, IntegrationInvoke):
        actual = OPEN_OBJECT if actual.kinds == ANY.kinds and not given.wanted.element() else actual
    if found := _wrong_choice(analysis, given, actual, read):
        return found
    if not _cannot_fit(analysis, given, actual, read):
        return _wrong_format(analysis, given, actual, read)
    wanted, gives = given.wanted.in_words(), "text" if actual is ANY else actual.in_words()
    message = f"{given.subject} must be {wanted}, and {quote(expression)} is {gives}"
    if read and (ends := _better_ends(given, actual, read)):
        return _with_ends(message, read, *ends)
    advice = f"give it {wanted}"
    if "array" in given.wanted.kinds:
        advice = _LIST_ADVICE
    elif "array" in actual.kinds and "string" in given.wanted.kinds:
        advice = "pick one with `first(…)`, or combine them with `join(…)`"
    return MISMATCHED_INPUT.at(read.span if read else site.node.span, message, advice)


def _wrong_choice(
    analysis: Analysis, given: _Input, actual: Type, read: Read | None
) -> Diagnostic | None:
    """Report an expression that can give a value which is not among an input's choices."""
    choices = [each for each in given.wanted.values or () if each not in given.refused]
    values = actual.values or actual.examples
    wrong = [each for each in values if each in given.refused or (choices and each not in choices)]
    if not wrong:
        return None
    if len(wrong) < len(values) or not actual.values:
        from tangle_lang.semantic.facts import conditions_before

        # Only a script's constant or a sample is likely to come, unless a condition keeps it out.
        action, step = given.site.scope.action, read and read.step
        if (
            not read
            or not action
            or (actual.values and not isinstance(step and step.action, ScriptRun))
        ):
            return None
        tested = [t.read for each in conditions_before(analysis, action) for t in each.tests]
        if "" in wrong or any(
            each.path == read.path or (step and each.step is step) for each in tested
        ):
            return None
    message = f"{given.subject} must be {listing(choices, 'or')}"
    if given.refused:
        message = f"with `identity: app`, {given.subject} cannot be {listing(wrong, 'or')}"
    verb = "is" if len(wrong) == len(actual.values or ()) else "can be"
    advice = f"{quote(given.site.holes[0].expression)} {verb} {listing(wrong, 'or')}: "
    advice += "give it another value" if given.refused else "spell them alike"
    return MISMATCHED_INPUT.at(given.site.node.span, message, advice)


def _wrong_format(
    analysis: Analysis, given: _Input, actual: Type, read: Read | None
) -> Diagnostic | None:
    """Report a value of the right type that is not written as an input takes it."""
    format = given.format
    if (
        read
        and read.path.segments
        and actual.examples
        and not format
        and (meant := id_meant(given.name, read.resolution.types[-2], str(read.path.segments[-1])))
    ):
        message = f"{given.subject} takes another kind of id than {quote(read.path)}"
        return _with_ends(message + f", according to {actual.origin}", read, 1, [[meant]])
    if not format or not (actual.values or actual.examples or format.other_names):
        return None
    from tangle_lang.checks.formats import misfit

    if not (evidence := misfit(analysis, format, actual, read)):
        return None
    expression = quote(given.site.holes[0].expression)
    message = f"{given.subject} takes {format.wants}, and {expression} {evidence}"
    return MISMATCHED_INPUT.at(read.span if read else given.site.node.span, message, format.advice)


def _wrong_role(analysis: Analysis, given: _Input, read: Read) -> Diagnostic | None:
    """Report a path that reads the wrong field for an input, such as `full_name` for `repo`."""
    if not given.role or not read.path.segments:
        return None
    facts, last = tool_facts().values, str(read.path.segments[-1])
    if given.role is _ADDRESS and last in facts.names_of_people:
        message = f"{given.subject} takes {_ADDRESS.wants}, not a name"
        return MISMATCHED_INPUT.at(read.span, message, f"give it {_ADDRESS.wants}")
    for wrong, right in facts.mistakes[given.role.name].items():
        if not wrong.endswith(last):
            continue
        end = wrong.split(".")
        if read.path.segments[-len(end) :] == tuple(end) and _reads_github(analysis, read):
            message = f"{given.subject} takes {given.role.wants}, not {quote(wrong)}"
            if right and _has_field(read, len(end), right.split(".")[0]):
                return _with_ends(message, read, len(end), [right.split(".")])
            return MISMATCHED_INPUT.at(read.span, message, f"give it {given.role.wants}")
    return None


def _wrong_number(analysis: Analysis, given: _Input, read: Read) -> Diagnostic | None:
    """Report an issue's number that is given as a pull request's.

    An `issue_comment` may be on a pull request, but an `issues` event never is.
    """
    if given.name not in ("pull_number", "pr") or read.path != _NUMBER_OF_ISSUE:
        return None
    if any(each.event != "issues" for each in analysis.program.on):
        return None
    message = f"{given.subject} takes a pull request's number, and this run starts from an issue"
    advice = "read the number from the step that opens or finds the pull request"
    return MISMATCHED_INPUT.at(read.span, message, advice)


def _reads_github(analysis: Analysis, read: Read) -> bool:
    """Tell whether a path reads data from GitHub, in which `id` and `name` have fixed meanings."""
    action = read.site.scope.action
    items = action and action.loop and analysis.template_at(action.loop, "items")
    if read.path.root == "item" and items and len(items.reads) == 1:
        return items.reads[0].path.root != "item" and _reads_github(analysis, items.reads[0])
    if read.step:
        call = read.step.action
        return isinstance(call, IntegrationInvoke) and call.config["path"].startswith("github.")
    is_payload = read.path.root == "trigger" and read.path.segments[:1] == ("payload",)
    if is_payload and read.path.segments[1:2] in (("inputs",), ("client_payload",)):
        return False
    return is_payload and any(each.provider == "github" for each in analysis.program.on)


def _cannot_fit(analysis: Analysis, given: _Input, actual: Type, read: Read | None) -> bool:
    """Tell whether a value of type `actual` surely does not suit an input."""
    wanted, kinds = given.wanted.kinds, actual.kinds - {"null"}
    last = read.path.segments[-1:] if read else ()
    is_wordy = bool(last) and last[0] in tool_facts().values.never_numeric
    if actual is ANY:
        return is_wordy and "string" not in wanted and wanted <= {"number", "boolean", "null"}
    if not kinds or kinds & wanted:
        return False
    if "string" in wanted:
        is_whole_answer = read and read.step and not read.fields and "traceRef" in actual.fields
        names_one = {*words(given.name)[-1:]} & {*tool_facts().values.names_one_thing}
        return kinds <= {"array", "object"} and bool(names_one or is_whole_answer)
    if "string" not in kinds:
        return True
    if wanted & {"array", "object"}:
        return not any(_may_be_json(analysis, each) for each in given.site.reads)
    if read and read.step and isinstance(agent := read.step.action, AgentRun) and not actual.values:
        return wanted == {"boolean"} and "true" not in str(agent.config).lower()
    spells_a_value = (each in ("true", "false") or each.isdigit() for each in actual.values or ())
    if read and read.step and isinstance(read.step.action, ScriptRun):
        from tangle_lang.scripts.records import WORDED

        is_wordy |= actual.doc == WORDED.doc
    return is_wordy or bool(actual.values and not any(spells_a_value))


def _may_be_json(analysis: Analysis, read: Read) -> bool:
    """Tell whether the text that a path reads may hold JSON, and so suit a list or a mapping."""
    if read.function in ("join", "truncate"):
        return False
    source = read.step and read.step.action
    if "json" in str(read.path).lower():
        return True
    if isinstance(source, AgentRun):
        return "json" in str(source.config).lower()
    if isinstance(source, ScriptRun):
        code = source.config["source"]
        return code.count("JSON.stringify") > code.count("body: JSON.stringify")
    if read.path.root == "trigger":
        relatives = analysis.environment.relatives
        return bool(relatives and relatives.ids())  # A parent passes everything as text.
    return read.path.root != "item" and not isinstance(source, IntegrationInvoke)


def _better_ends(given: _Input, actual: Type, read: Read) -> tuple[int, list[list[str]]] | None:
    """Return how many segments to drop from the path, and what could follow instead."""
    if "object" in actual.kinds and actual is not ANY:
        names = [given.name, *words(given.name)[-1:]]
        names += ["login"] if given.role is _OWNER else ["name"] if given.role is _REPO else []
        names += ["email"] if given.role is _ADDRESS else []
        own = [name for name in names if name in actual.fields][:1]
        fitting = [
            [name]
            for name in own or tool_facts().values.identifying_fields
            if name in actual.fields and actual.fields[name].kinds & given.wanted.kinds
        ]
        return (0, fitting) if fitting else None
    return (1, [["number"]]) if given.role is _NUMBER and _has_field(read, 1, "number") else None


def _has_field(read: Read, dropped: int, name: str) -> bool:
    """Tell whether a path, without its last `dropped` segments, has a field of this name."""
    owner = read.resolution.types[len(read.path.segments) - dropped]
    return owner.field(name) is not None


def _with_ends(message: str, read: Read, dropped: int, ends: list[list[str]]) -> Diagnostic:
    """Report a mismatched input, with a fix for each better ending of its path."""
    count = len(read.path.segments)
    texts = ["".join(map(accessor, end)) for end in ends]
    paths = [quote(read.path.prefix(count - dropped) + text) for text in texts]
    fixes = [
        read.site.fix(f"Write {path}", read.edit(count - dropped, count, text), safe=False)
        for path, text in zip(paths, texts, strict=True)
    ]
    advice = f"write {series(paths, 'or')}"
    if len(fixes) == 1:
        return MISMATCHED_INPUT.at(read.span, message, advice, fixes[0])
    return MISMATCHED_INPUT.at(read.span, message, advice, alternatives=fixes)
