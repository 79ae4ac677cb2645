"""Shortens the start of the command, which may tune its own process. The API does none of this."""

import gc
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec

_EXTENSION = "pydantic_core._pydantic_core"


def collect_garbage_rarely() -> None:
    """Raise the garbage collector's threshold, since start-up makes many objects and frees few."""
    gc.set_threshold(200_000)


def load_validator_extension() -> None:
    """Load the compiled half of `pydantic_core` alone, for `schema/validator` to find.

    Importing the package would also define hundreds of types for annotations, and that alone takes
    a seventh of the time that checking one file may.
    """
    package = None if _EXTENSION in sys.modules else find_spec("pydantic_core")
    spec = package and PathFinder.find_spec(_EXTENSION, package.submodule_search_locations)
    if spec and spec.loader:
        sys.modules[_EXTENSION] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[_EXTENSION])
