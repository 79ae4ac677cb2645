"""Judges one trial: what its scripts threw or left running, and what it sent."""

import json
import re
from collections.abc import Hashable, Iterator
from itertools import islice

from tangle_lang.base.source import KeyPath, dotted
from tangle_lang.base.values import Json
from tangle_lang.base.wording import quote
from tangle_lang.catalog.inputs import input_faults, input_type
from tangle_lang.catalog.keys import words
from tangle_lang.runtime.call_ids import caller_of
from tangle_lang.runtime.results import brief
from tangle_lang.scenarios.realistic.places import with_value
from tangle_lang.semantic.effects.repeats import adds_each_time, without_keys
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.tree import IntegrationInvoke, Program
from tangle_lang.simulate import rules
from tangle_lang.simulate.accidents import accident_in, may_be_guessed
from tangle_lang.simulate.guesses import Guess
from tangle_lang.simulate.observing import ObservedScript, StateCall, Write
from tangle_lang.simulate.symptoms import Symptom
from tangle_lang.simulate.trials import Trial, TrialPlayer

_NEVER_DATA = ("[object Promise]", "[object Map]", "[object Set]")
_VOID = re.compile(r"(?:^|[;{)]|=>)\s*void[ (]")
_REFUSAL = re.compile("HUB_INVALID_INPUT: (.*)")
_DEBRIS = re.compile(r"\[object (?:Object|Promise|Map|Set)\]|\b(?:undefined|NaN|Invalid Date)\b")
_JSON_OBJECT = re.compile(r'\s*\{\s*"')
_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")
_FORMATTED = re.compile(r"[$€£¥]\s*[\d,.]+|[\d,.]+\s*%")
_PAYMENTS = frozenset("refund refunds charges payment payments payouts transfers".split())  # noqa: SIM905
_LONGEST_ERROR = 160


def symptoms_in(trial: Trial, player: TrialPlayer) -> Iterator[Symptom]:
    """Yield a trial's faults, such as script errors, bad values and repeated writes."""
    for script in trial.scripts:
        yield from _thrown(script, trial)
        yield from _floating(script)
    yield from _refused_steps(trial, player.program)
    writes = [each for each in trial.writes if not each.context.run.child_id]
    for write in writes:
        yield from _bad_values(write, trial, player.workflow.environment)
    yield from _repeats(writes)
    yield from _lost_updates(trial.state)


def _thrown(script: ObservedScript, trial: Trial) -> Iterator[Symptom]:
    """Yield a symptom if a script threw by accident, or the Hub refused its call."""
    error, line = script.ending.error or "", script.call.details.get("sourceLine", ("source",))
    is_handled = script.run.status != "failed"
    if refusal := _REFUSAL.search(error):
        message, advice = f"the Hub refuses this call: {refusal[1]}", "give it what its schema asks"
        yield Symptom(rules.BAD_WRITE, script.action, line, message, advice, bool(script.guess))
    elif accident := accident_in(script):
        is_guessed = may_be_guessed(accident, script, trial.scenario)
        message, advice = f"this throws {accident[:_LONGEST_ERROR]}", _advice_on(script, accident)
        yield Symptom(
            rules.SCRIPT_THROWS, script.action, line, message, advice, is_guessed, is_handled
        )


def _advice_on(script: ObservedScript, error: str) -> str:
    """Word the help for an error that a script threw."""
    if error.startswith("ARTIFACT_LIMIT"):
        return "put the contents together in fewer files"
    if error.startswith("ARTIFACT"):
        return "pass the whole object that `emitFile` gave in this run"
    if not error.startswith("SyntaxError") or "JSON" not in error:
        return "correct the line, or test the value before it is used"
    pasted = (text for at, text, _ in script.action.texts if at[0] == "input")
    if any(re.search(r'"[^"]*\$\{', text) and text.lstrip()[:1] in "{[" for text in pasted):
        return "write that input as a YAML mapping, so that its text is never parsed as JSON"
    return (
        "take the JSON out of the text before parsing it, and catch the error where there is none"
    )


def _floating(script: ObservedScript) -> Iterator[Symptom]:
    """Yield a symptom if a script returned while one of its calls was still under way."""
    if "Promise.race" in script.source or "Promise.any" in script.source:  # They leave the losers.
        return
    # `void` says that nothing is meant to wait for the call.
    calls = (e for e in script.ending.floating if not _VOID.search(script.code_at(e.line)))
    for name, _, line in islice(calls, 1):
        message = f"the script returns while this call of {quote(name)} is still under way"
        advice = "await it, and each function around it: use `for … of` in place of `forEach`"
        yield Symptom(rules.FLOATING_PROMISE, script.action, line or ("source",), message, advice)


def _refused_steps(trial: Trial, program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each `integration.invoke` whose input the Hub refused."""
    for run in trial.runs:
        for call in (call for visit in run.timeline for call in visit.calls if call.error):
            action = caller_of(program.step_at[call.id.step], call.id)
            refusal = _REFUSAL.match(call.error or "")
            if refusal and isinstance(action, IntegrationInvoke):
                is_guessed = bool(trial.guesses.read_by(run, action))
                message = f"the Hub refuses this input: {refusal[1]}"
                advice = "give it what its schema asks"
                yield Symptom(rules.BAD_WRITE, action, ("input",), message, advice, is_guessed)


def _bad_values(write: Write, trial: Trial, environment: Environment) -> Iterator[Symptom]:
    """Yield a symptom for each computed text in a write that holds debris or is no fit number.

    Debris is text such as `undefined` or `[object Object]`.
    """
    action, run = write.action, write.context.run.result
    prefix = ("input",) if isinstance(action, IntegrationInvoke) else ()
    computed = {each.at for each in action.templates}
    for path, text in texts_in(write.input):
        keys = (*prefix, *path)
        if not write.line and keys not in computed:
            continue
        guess = write.guess if write.line else trial.guesses.read_by(run, action, keys)
        at, name = write.line or keys, f"{quote(dotted(path))} of {quote(write.target)}"
        if (debris := _DEBRIS.search(text)) and not _is_meant(debris[0], write, trial):
            tolerated = Guess.CONTENT if debris[0][0] == "[" else Guess.NONE
            is_guessed = guess > tolerated and debris[0] not in _NEVER_DATA
            advice = "a script put a missing value, or one that is not text, into this text"
            message = f"{name} is sent with {quote(debris[0])} in it"
            yield Symptom(rules.BAD_WRITE, action, at, message, advice, is_guessed)
        elif write.effect.via == "network" and path == ("body",) and _is_broken_json(text):
            message, advice = f"{name} is not valid JSON", "build it with `JSON.stringify`"
            yield Symptom(rules.BAD_WRITE, action, at, message, advice, bool(guess))
        elif prefix and (wanted := _unfit_number(write, path, text, environment)):
            is_guessed = bool(guess) and not _FORMATTED.fullmatch(text)
            message = f"{name} must be {wanted}, and is sent as {brief(text)}"
            yield Symptom(rules.BAD_WRITE, action, at, message, "pass the plain number", is_guessed)
        elif text[:1] == "-" and _NUMBER.fullmatch(text) and _is_never_negative(write, path):
            message, advice = (
                f"{name} is sent as {text}",
                "correct the sum, or send only what is above 0",
            )
            yield Symptom(rules.BAD_WRITE, action, at, message, advice, bool(guess))


def _is_broken_json(text: str) -> bool:
    """Tell whether a text begins as a JSON object, and holds none. Further lines may follow one."""
    if not _JSON_OBJECT.match(text):
        return False
    try:
        json.JSONDecoder().raw_decode(text.lstrip())
    except (ValueError, RecursionError) as error:
        return isinstance(error, ValueError)
    return False


def _is_never_negative(write: Write, path: KeyPath) -> bool:
    """Tell whether a field is a quantity or a payment. An adjustment or a credit may be below 0."""
    field, target = words(str(path[-1])) if path else [], set(words(write.target))
    is_paid = "amount" in field and not _PAYMENTS.isdisjoint(target)
    return is_paid or (field == ["quantity"] and not any("adjust" in each for each in target))


def _is_meant(word: str, write: Write, trial: Trial) -> bool:
    """Tell whether a word was written so: by the workflow, in the data, or in a script's error."""
    sources = (each.source for each in trial.scripts)
    in_quotes = re.compile(rf"[\"'`][\w :,.-]*{re.escape(word)}[\w :,.-]*[\"'`]")
    texts = [text for at, text, _ in write.action.texts if at[0] != "source"]
    texts += [json.dumps(trial.scenario), *(each.ending.error or "" for each in trial.scripts)]
    return any(word in each for each in texts) or any(
        in_quotes.search(re.sub("typeof .*", "", each)) for each in sources
    )


def _unfit_number(write: Write, path: KeyPath, text: str, environment: Environment) -> str | None:
    """Return "a number" or "an integer" if a tool wants that and the text is none, or else None."""
    tool = environment.tool(write.target)
    if not text or not tool or input_type(tool, path).kinds - {"null"} != {"number"}:
        return None
    if not _NUMBER.fullmatch(text):
        return "a number"
    faults = input_faults(tool, with_value(write.input, path, float(text)), templated=False)
    return "an integer" if any(each.path == path and each.mistyped for each in faults) else None


def texts_in(value: Json, path: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    """Yield each text in a JSON value, with its path."""
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts_in(each, (*path, key))


def _repeats(writes: list[Write]) -> Iterator[Symptom]:
    """Find a write that one visit sends again after something in that visit has failed."""
    earlier: dict[Hashable, Write] = {}
    for write in writes:
        if not adds_each_time(write.effect):
            continue
        content = without_keys(write.input)
        identity = id(write.visit), write.context.id.part, write.target, json.dumps(content)
        first = earlier.setdefault(identity, write)
        is_keyed = content != write.input and first.input == write.input
        if first is write or is_keyed or not (first.has_failed or first.attempt < write.attempt):
            continue
        is_chat = "message" in write.effect.traits and "mail" not in write.effect.traits
        rule = rules.SENT_TWICE.with_severity("hint") if is_chat else rules.SENT_TWICE
        how = (
            "though its first call may have gone through" if first.has_failed else "in each attempt"
        )
        message = f"this calls {quote(write.target)} again, {how}"
        advice = (
            "send it once, from a step with no `retry`, or pass the same idempotency key each time"
        )
        yield Symptom(rule, write.action, write.line or ("path",), message, advice)


def _lost_updates(uses: list[StateCall]) -> Iterator[Symptom]:
    """Find a script that sets a key which another script of its run set since it read it."""
    is_stale: dict[str, dict[tuple[int, Hashable], bool]] = {}
    for use in uses:
        key, context = use.request.key, use.request.context
        readers, own = (
            is_stale.setdefault(f"{id(use.run)} {key}", {}),
            (id(context.visit), context.id),
        )
        if use.reads:
            readers[own] = False
        elif not use.error:
            if readers.get(own) and use.request.operation == "set":
                message = f"this overwrites what another script of its run just put in {quote(key)}"
                advice = (
                    "write with `state.cas` and read again on a conflict, or run them one at a time"
                )
                yield Symptom(
                    rules.STATE_RACE, use.action, use.request.line or ("source",), message, advice
                )
            readers |= {each: each != own for each in readers}
