"""One module a topic. Each declares its rules, and has `check(analysis)` yield its findings.

To add a check, add it to its topic's module, or list a new module here.
"""

from tangle_lang.checks.catalog import hub
from tangle_lang.checks.data import comparisons, fields, order, sandboxes
from tangle_lang.checks.expression import conditions, scopes
from tangle_lang.checks.expression import grammar as expressions
from tangle_lang.checks.graph import edges as graph
from tangle_lang.checks.logic import (
    fan_outs,
    gates,
    joins,
    loops,
    open_maps,
    timeouts,
    verdicts,
    waits,
    yaml_traps,
)
from tangle_lang.checks.schema import decisions, events, notify, schedules, triggers
from tangle_lang.checks.scripts import source as scripts
from tangle_lang.checks.security import exposure as security
from tangle_lang.checks.security import feedback

CHECKS = [
    triggers.check,
    events.check,
    schedules.check,
    graph.check,
    expressions.check,
    scopes.check,
    conditions.check,
    notify.check,
    decisions.check,
    waits.check,
    fan_outs.check,
    yaml_traps.check,
    open_maps.check,
    fields.check,
    order.check,
    comparisons.check,
    loops.check,
    joins.check,
    gates.check,
    verdicts.check,
    timeouts.check,
    sandboxes.check,
    scripts.check,
    security.check,
    feedback.check,
    hub.check,
]
