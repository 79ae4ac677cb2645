"""What runs share: a clock, a store for each workflow, and a queue of deliveries."""

from collections.abc import Sequence
from datetime import datetime

from tangle_lang.runtime.engine.clock import Clock
from tangle_lang.runtime.engine.events import Listener
from tangle_lang.runtime.engine.inbox import Inbox
from tangle_lang.runtime.storage import Memory


class World:
    """The state that overlapping runs share. A single run has a world of its own."""

    def __init__(self, start: datetime, memory: Memory, listeners: Sequence[Listener]) -> None:
        self.clock = Clock(start)
        self.memory = memory
        self.inbox = Inbox()
        self.listeners = list(listeners)
        self.seeded: set[str] = set()
        """The ids of the children whose stores have been given a scenario's state."""
        self.running_scripts = 0
