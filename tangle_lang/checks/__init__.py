"""One module a topic. Each declares its rules, and has `check(analysis)` yield its findings.

To add a check, add it to its topic's module, or list a new module here.
"""

from tangle_lang.checks import (
    conditions,
    decisions,
    events,
    expressions,
    fan_outs,
    graph,
    hub,
    notify,
    schedules,
    triggers,
    waits,
)

CHECKS = [
    triggers.check,
    events.check,
    schedules.check,
    graph.check,
    expressions.check,
    conditions.check,
    notify.check,
    decisions.check,
    waits.check,
    fan_outs.check,
    hub.check,
]
