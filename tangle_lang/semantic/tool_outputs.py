"""The types of the outputs of Hub tools."""

from functools import lru_cache

from tangle_lang.base.types import ANY, Type
from tangle_lang.catalog.hub import Catalog, provider_of
from tangle_lang.catalog.tool_facts import tool_facts
from tangle_lang.semantic.environment import Environment


def is_false_wrapper(path: str, name: str) -> bool:
    """Tell whether a field is a wrapper that other clients put around this tool's response."""
    return provider_of(path) in tool_facts().false_wrappers.get(name, ())


def output_type(environment: Environment, path: str) -> Type | None:
    """Return the type from the user's sample or schema, the Hub's schema, or recorded runs.

    None of these binds the provider, so nothing is sure.
    """
    found = environment.outputs.get(path)
    if not found and not environment.catalog.builtin:
        found = _from_catalog(environment.catalog, path)
    return found and _only_likely(found)


@lru_cache(maxsize=256)
def _only_likely(output: Type) -> Type:
    """Mark an output's type as likely, with nothing sure."""
    return output.with_sure(ANY, output.origin or "the catalog")


@lru_cache(maxsize=256)
def _from_catalog(catalog: Catalog, path: str) -> Type | None:
    """Return a tool's output type from its schema in the catalog, or from recorded runs."""
    from tangle_lang.catalog.inference import type_of_schema, type_of_value

    tool = catalog.tool(path)
    if tool and tool.output_schema:
        return type_of_schema(tool.output_schema, closed=False)
    shape = catalog.recorded_output(path)
    # A reply may leave out optional fields, so a recording does not prove that one is absent.
    return None if shape is None else type_of_value(shape, "partial")
