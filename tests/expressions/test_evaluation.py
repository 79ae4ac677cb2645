import json
from datetime import UTC, datetime
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tangle_lang.base import cron
from tangle_lang.base.values import as_text
from tangle_lang.expressions import grammar
from tangle_lang.expressions.conditions import condition_from
from tangle_lang.expressions.evaluator import Evaluator
from tangle_lang.expressions.functions import EvaluationError
from tangle_lang.expressions.parser import parse_expression
from tangle_lang.expressions.templates import holes_in
from tangle_lang.expressions.tree import Path

ROOTS = {
    "trigger": {
        "text": "a🚀bc",
        "zero": 0,
        "no": False,
        "none": None,
        "empty": "",
        "list": [{"n": 1}, {"n": 2.5}],
        "map": {"b": "é", "1": []},
        "greek": "ΟΔΟΣ",
        "mixed": [{}, {"k": "a"}, {"k": None}, {"k": 10}, {"k": "B"}, {"k": 9}],
        "long": [0] * 1001,
    },
    "steps": {"my-id": {"text": "${state.secret}"}},
}


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("trigger.no", "false"),
        ("trigger.none", ""),
        ("trigger.text.length", ""),
        ("trigger.map", '{"1":[],"b":"é"}'),
        ("trigger.list[].n", "[1,2.5]"),
        ("steps[1].text", "${state.secret}"),
        ('steps["my-id"].text', "${state.secret}"),
        ("steps[0]", ""),
        ('default(trigger.empty, "x")', "x"),
        ('default(trigger.zero, "x")', "0"),
        ("default(trigger.gone, trigger.no)", "false"),
        ("truncate(trigger.text, 3)", "a🚀"),
        ("slice(trigger.text, -2)", "bc"),
        ("slice(trigger.list, 1)", '[{"n":2.5}]'),
        ('pick(trigger.map, "b", "gone")', '{"b":"é"}'),
        ('join(trigger.list[].n, "\\n")', "1\n2.5"),
        ('pluck(trigger.list, "n")', "[1,2.5]"),
        ("last(trigger.list[].n)", "2.5"),
        ("first(trigger.list[].n, 1)", "[1]"),
        ("last(trigger.list[].n, 20)", "[1,2.5]"),
        ("last(trigger.list, 0)", "[]"),
        ("first(trigger.gone, 2)", ""),
        ("upper(trigger.map.b)", "É"),
        ("lower(trigger.greek)", "οδος"),
        ("upper(trigger.no)", "FALSE"),
        ('sortBy(trigger.mixed, "k")', '[{"k":9},{"k":10},{"k":"B"},{"k":"a"},{},{"k":null}]'),
    ],
)
def test_expansion(expression, text):
    assert Evaluator(ROOTS, ["skipped", "my-id"]).expand([parse_expression(expression)]) == text


def test_a_list_past_the_limit_fails():
    with pytest.raises(EvaluationError, match="1000"):
        Evaluator(ROOTS).evaluate(parse_expression("first(trigger.long)"))


@pytest.mark.parametrize(
    ("field", "op", "value", "verdict"),
    [
        ("no", "eq", 0, False),
        ("zero", "eq", 0.0, True),
        ("none", "eq", None, True),
        ("gone", "eq", None, False),
        ("gone", "neq", "a", False),
        ("none", "neq", "a", True),
        ('map["1"][].n', "exists", None, False),
        ('map["1"]', "exists", None, True),
        ("list[].n", "exists", None, True),
        ("long[]", "truthy", None, False),
        ("long", "truthy", None, True),
        ("list[].n", "truthy", None, True),
        ("zero", "lt", "1", False),
        ("text", "gt", "a", True),
        ("zero", "in", [False], False),
        ("text", "contains", "bc", True),
        ("list[].n", "contains", 1, True),
        ("none", "exists", None, False),
        ("empty", "exists", None, True),
        ('map["1"]', "truthy", None, False),
        ("map", "truthy", None, True),
    ],
)
def test_comparison(field, op, value, verdict):
    condition = condition_from({"path": f"trigger.{field}", "op": op, "value": value})
    assert Evaluator(ROOTS).holds(condition) is verdict


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1e21, "1e+21"),
        (1e20, "100000000000000000000"),
        (1e-7, "1e-7"),
        (-1.5e-5, "-0.000015"),
        (-0.0, "0"),
    ],
)
def test_numbers_print_as_in_javascript(value, text):
    assert as_text(value) == text


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_printed_number_reads_back(value):
    assert float(json.loads(as_text(value))) == value


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=5) | st.integers(0, 99), max_size=4))
def test_a_printed_path_parses_back(segments):
    path = Path("trigger", tuple(segments))
    assert [hole.expression for hole in holes_in(f"a ${{{path}}} b")] == [path]


@given(st.text("ab_.1 é$", min_size=1, max_size=12))
def test_dotted_names_parse_as_the_grammar_has_them(text):
    quick, full = parse_expression(text), grammar.parse(text)
    assert quick == full
    assert getattr(quick, "spans", None) == getattr(full, "spans", None)


@given(st.text('${}[]()."\\, a1-\n', max_size=30))
def test_any_text_gives_holes_inside_it(text):
    for hole in holes_in(text):
        start, end = hole.fault.span if hole.fault else (hole.start, hole.end)
        assert hole.start <= start <= end <= hole.end <= len(text)


@pytest.mark.parametrize(
    ("fields", "after", "times"),
    [
        ("30 2 * * *", (2027, 10, 30, 12), ["10-31 00:30", "11-01 01:30"]),
        ("30 2 * * *", (2027, 3, 27, 12), ["03-28 01:30", "03-29 00:30"]),
        ("0 * * * *", (2027, 10, 30, 23), ["10-31 00:00", "10-31 01:00"]),
        ("0 9 */10 * 1", (2027, 1, 1, 12), ["01-04 08:00", "01-11 08:00"]),
        ("0 0 1 * *", (2027, 3, 2), ["03-31 22:00", "04-30 22:00"]),
    ],
)
def test_fire_times_in_madrid(fields, after, times):
    fires = islice(cron.fire_times(fields, "Europe/Madrid", datetime(*after, tzinfo=UTC)), 2)
    assert [f"{each.astimezone(UTC):%m-%d %H:%M}" for each in fires] == times
