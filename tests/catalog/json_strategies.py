"""Hypothesis strategies with so few keys and scalars that values often fit the schemas."""

from hypothesis import settings
from hypothesis import strategies as st

QUICK = settings(max_examples=150, derandomize=True, deadline=None, database=None)

keys = st.sampled_from(["alpha", "beta", "gamma"])
scalars = st.sampled_from([None, True, False, 0, 1, 7, 2.5, "", "open", "closed"])
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=5,
)


def _typed(name, **optional):
    return st.fixed_dictionaries({"type": st.just(name)}, optional=optional)


def _nested(inner):
    several = st.lists(inner, min_size=1, max_size=2)
    return (
        _typed("array", items=inner, maxItems=st.integers(0, 2))
        | _typed(
            "object",
            properties=st.dictionaries(keys, inner),
            required=st.lists(keys, unique=True, max_size=2),
            additionalProperties=st.booleans() | inner,
        )
        | st.dictionaries(st.sampled_from(["anyOf", "oneOf", "allOf"]), several, max_size=1)
    )


schemas = st.recursive(
    _typed("string", minLength=st.integers(0, 5), pattern=st.just("^o"))
    | _typed("integer", minimum=st.integers(0, 2))
    | _typed(["number", "null"], maximum=st.integers(0, 3))
    | st.fixed_dictionaries({"enum": st.lists(scalars, min_size=1, max_size=3)}),
    _nested,
    max_leaves=4,
)

_KEYWORDS = """type enum const properties required items prefixItems additionalProperties anyOf
oneOf allOf not if then $ref pattern minimum maxLength multipleOf uniqueItems description alpha"""
malformed_schemas = st.recursive(
    scalars | st.sampled_from(["#", "#/alpha", "#/anyOf/0", "(", "object", "string"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(_KEYWORDS.split()), inner, max_size=4)
    ),
    max_leaves=10,
)
