"""The base of the config of every kind of action."""

from typing import ClassVar

from tangle_lang.model.base import Model


class ActionConfig(Model):
    """What stands under an action's key."""

    kind: ClassVar[str]
    """Its key, which `kinds.KINDS` says more of."""
