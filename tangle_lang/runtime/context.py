"""The former home of `judge`."""

from tangle_lang.runtime.conditions import judge

__all__ = ["judge"]
