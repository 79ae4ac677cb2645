"""Writes a run that was found as a case: its name, and what it adds to the file's defaults."""

from collections.abc import Collection, Iterator, Sequence

from tangle_lang.base.redaction import Secrets
from tangle_lang.base.values import Json, same
from tangle_lang.base.wording import quote
from tangle_lang.runtime.results import MockKey
from tangle_lang.scenarios.running import RunOf
from tangle_lang.testing.generating.trials import Candidate
from tangle_lang.testing.misses import sort_misses

_TABLES = ("mocks", "answers", "hub", "fetch")
_KEYED = (*_TABLES, "workflows", "state", "snapshots", "signingKeys")
_ENDINGS = {
    "succeeded": "the run ends",
    "failed": "the run fails",
    "waiting": "the run waits",
    "not_triggered": "nothing runs",
}


def names_of(trials: Sequence[Candidate], secrets: Secrets) -> Iterator[str]:
    """Name each run by its last change, and by earlier ones if those tell it apart."""
    taken: set[str] = set()
    for trial in trials:
        depths = range(1, len(trial.causes) + 2)
        options = [secrets.hide_text(_name(trial, depth)) for depth in depths]
        name = unused_name(next((each for each in options if each not in taken), options[0]), taken)
        taken.add(name)
        yield name


def unused_name(name: str, taken: Collection[str]) -> str:
    """Return the name, with a number appended if it is already taken."""
    numbered = (f"{name} ({count})" for count in range(2, len(taken) + 3))
    return name if name not in taken else next(each for each in numbered if each not in taken)


def _name(trial: Candidate, depth: int) -> str:
    """Name a generated case by what was varied and what that led to."""
    if not trial.causes:
        return trial.name
    cause, before = " and ".join(trial.causes[-depth:]), _ran(trial.base) if trial.base else []
    if "then" in trial.scenario:
        return cause
    added = [step for step in _ran(trial) if step not in before]
    lost = [step for step in before if step not in _ran(trial)]
    if added:
        return f"{added[-1]} runs when {cause}"
    if trial.run.status == "succeeded":
        return f"{lost[0]} does not run when {cause}" if lost else cause
    return f"{_ENDINGS[trial.run.status]} when {cause}"


def _ran(trial: Candidate) -> list[str]:
    """List the steps that made calls in a trial, in order."""
    return [visit.step for visit in trial.run.timeline if visit.calls]


def case_of(trial: Candidate, name: str, defaults: Json) -> Json:
    """Convert a trial to a pinned test case, leaving out what the defaults give."""
    own = _apart_from(defaults, trial.scenario, trial.used) | _expecting(trial.rounds[0])
    if later := own.get("then"):
        pairs = zip(later, trial.rounds[1:], strict=True)
        own["then"] = [
            _apart_from(trial.scenario, each, trial.used) | _expecting(runs) for each, runs in pairs
        ]
    return {"name": name, "pinned": True, **own}


def _apart_from(defaults: Json, scenario: Json, used: Collection[MockKey]) -> Json:
    """Return a scenario without what the defaults say too, and the mocks that served no call."""
    own: Json = {}
    for key, value in scenario.items():
        if key in _KEYED:
            usual = defaults.get(key, {})
            differing = {k: v for k, v in value.items() if k not in usual or not same(usual[k], v)}
            value = {
                name: each
                for name, each in differing.items()
                if key not in _TABLES or MockKey(key, name) in used
            }
            own |= {key: value} if value else {}
        elif key not in defaults or not same(defaults[key], value):
            own[key] = value
    return own


def real_misses(runs: list[RunOf]) -> dict[str, str]:
    """Return a sentence on each path that read nothing from a script or child that really ran."""
    messages = [each.message for each in sort_misses({}, runs).failures]
    paths = dict.fromkeys(str(miss.path) for _, run in runs for miss in run.misses)
    return {path: each for path in paths for each in messages if each.startswith(quote(path))}


def _expecting(runs: list[RunOf]) -> Json:
    """Build the `expect` that lists the paths that read nothing, if there are any."""
    return {"expect": {"missed": list(missed)}} if (missed := real_misses(runs)) else {}
