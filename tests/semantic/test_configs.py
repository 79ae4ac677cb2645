"""The typed config of a trigger or an action that has faults."""

from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import compiled
from tangle_lang.model import configs
from tangle_lang.schema.language import STEP
from tangle_lang.semantic import tree
from tangle_lang.semantic.repair import repaired_config


def test_a_faulty_config_keeps_what_has_the_right_type():
    text = "- decision: { options: [a, 3, c], timeout: [], onTimeout: never, default: a, zz: 1 }"
    (action,) = compiled(text).tree.actions
    assert isinstance(action, tree.Unknown)
    assert action.config_of(tree.Decision) == {
        "options": ["a", "", "c"],
        "default": "a",
        "title": "",
        "onTimeout": "wait",
    }
    assert action.options == ["a", "c"]
    assert action.config_of(tree.Notify) is None


def test_a_sound_config_is_given_as_it_is():
    (action,) = compiled("- wait.timer: { seconds: 60 }").tree.actions
    assert action.config_of(tree.WaitTimer) is action.config


def near(shape, depth=3):
    """Values with the keys of a shape, and anything under them."""
    junk = st.sampled_from([None, True, 1, 1.5, "", "x", [], [1, "x"], {}, {"x": 1}])
    if not depth or shape.is_anything:
        return junk
    if shape.options:
        return st.one_of(near(each, depth) for each in shape.options.values())
    if shape.kind == "array":
        return junk | st.lists(near(shape.item, depth - 1), max_size=2)
    fields = {key: near(field.shape, depth - 1) for key, field in shape.fields.items()}
    return junk | st.fixed_dictionaries({}, optional=fields)


def has_type(value, annotation):
    origin, arguments = get_origin(annotation), get_args(annotation)
    if is_typeddict(annotation):
        fields = get_type_hints(annotation)
        return (
            isinstance(value, dict)
            and annotation.__required_keys__ <= value.keys()
            and all(has_type(each, fields.get(key, Any)) for key, each in value.items())
        )
    if origin in (Union, UnionType):
        return any(has_type(value, each) for each in arguments)
    if origin in (list, dict):
        members = value.values() if type(value) is dict else value
        return type(value) is origin and all(has_type(each, arguments[-1]) for each in members)
    if origin is Literal:
        return value in arguments
    return annotation in (Any, type(value)) or (annotation, type(value)) == (float, int)


@pytest.mark.parametrize("kind", tree.ACTIONS.values())
def test_any_repaired_config_has_its_declared_type(kind):
    @settings(max_examples=25, derandomize=True, deadline=None, database=None)
    @given(near(STEP.fields[kind.kind].shape))
    def check(written):
        repaired = repaired_config(kind.kind, written)
        assert has_type(repaired, getattr(configs, f"{kind.__name__}Config"))

    check()
