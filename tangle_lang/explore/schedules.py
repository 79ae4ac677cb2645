"""Two answers to which task comes next: every order that matters, and every order there is."""

from tangle_lang.explore.machine import Machine, Run, Task
from tangle_lang.explore.model import Model
from tangle_lang.explore.ordering import bit_set
from tangle_lang.runtime.engine.graph_rules import indices
from tangle_lang.runtime.engine.scheduler import MOST_AT_ONCE


class ReducedMachine(Machine):
    """Takes steps that race with no other in one fixed order, and tries every order of the rest.

    It knows no slots and lets pauses overlap, so it may allow an order that no run takes. It never
    leaves one out, except for others that do the same things to the same steps.
    """

    def __init__(self, model: Model, counts_visits: bool = False) -> None:
        super().__init__(model, counts_visits)
        self._races = races = model.races
        self._rank = {step: rank for rank, step in enumerate(model.order.depth_first())}
        self._first: dict[int, int] = {}
        watched = 1 << model.watch.step if model.watch else 0
        judging = bit_set(at for at, action in enumerate(model.actions) if action.condition)
        self._touchy = races.members & (judging | watched)
        """The members for which it matters when they begin."""
        late = (at for at in indices(self._touchy) if model.order.may_lack_a_slot(at, model.pauses))
        self._late = bit_set(late)
        self._parks_late = races.members & watched & model.pauses
        self._erasing = races.contested & bit_set(
            step.index for step in model.program.steps if step.may_repeat
        )
        """A skip of one of these erases an output that a rival may read."""

    def tasks(self, run: Run) -> list[Task]:
        free, races = ~run.held, self._races
        for step in run.queue:
            if (free & ~self._parks_late) >> step & 1:
                return [Task("call", step)]
        judges = self.judges(run)
        if steps := judges & races.near & free:
            return [self._task_of(run, _lowest(steps))]
        if steps := run.skipping & races.near & ~self._erasing & free:
            return [Task("skip", _lowest(steps))]
        if steps := run.ready & races.near & ~self._touchy & free:
            return [Task("begin", _lowest(steps))]
        busy = run.ready | run.skipping | run.running | judges | bit_set(run.queue)
        due = self._rules.due_rounds(run.table, busy)
        if due and (steps := judges & free):
            # A guard that is still to be judged may release a step which the round must wait for.
            return [self._task_of(run, _lowest(steps))]
        rounds = {edge.target: edge.number for edge in reversed(due)}
        heads = bit_set(rounds) & free
        if urgent := (run.ready & self._touchy & ~self._late | run.skipping & self._erasing) & free:
            return self._race(run, _lowest(urgent), busy, rounds, at_once=True)
        if steps := (busy & ~races.members | heads & ~races.heads) & free:
            step = self._first_of(steps)
            return [Task("round", rounds[step]) if step in rounds else self._task_of(run, step)]
        if steps := (busy | heads) & free:
            return self._race(run, self._first_of(steps), busy, rounds, at_once=False)
        return []

    def _race(
        self, run: Run, step: int, busy: int, rounds: dict[int, int], at_once: bool
    ) -> list[Task]:
        group = next(group for group in self._races.groups if group >> step & 1) & ~run.held
        rivals = [self._task_of(run, each) for each in indices(busy & group & self._races.members)]
        return [
            *(Task("round", edge) for head, edge in rounds.items() if group >> head & 1),
            *sorted((task._replace(at_once=at_once) for task in rivals), key=_finishes),
        ]

    def _task_of(self, run: Run, step: int) -> Task:
        if run.running >> step & 1:
            return Task("finish", step)
        if run.ready >> step & 1:
            return Task("begin", step)
        if run.skipping >> step & 1:
            return Task("skip", step)
        if step in run.queue:
            return Task("call", step)
        return Task("judge", _lowest(run.judging & self._guarded[step]))

    def _first_of(self, steps: int) -> int:
        if steps not in self._first:
            self._first[steps] = min(indices(steps), key=self._rank.__getitem__)
        return self._first[steps]


class ExactMachine(Machine):
    """Gives turns as the scheduler does, and lets any step that is running finish next."""

    is_exact = True

    def tasks(self, run: Run) -> list[Task]:
        if run.judging:
            return [Task("judge", _lowest(run.judging))]
        turn = self._turn(run)
        if turn and not run.just_finished:
            return [turn]
        finishes = [Task("finish", step, at_once=bool(turn)) for step in indices(run.running)]
        return [turn, *finishes] if turn else finishes

    def _turn(self, run: Run) -> Task | None:
        pauses = self.model.pauses
        if run.queue and not pauses >> run.queue[-1] & 1:
            return Task("call", run.queue[-1])
        if run.skipping:
            return Task("skip", _lowest(run.skipping))
        if due := self._rules.due_rounds(run.table, run.ready | run.running | bit_set(run.queue)):
            return Task("round", due[0].number)
        if run.queue and not run.running & pauses:
            return Task("call", run.queue[0])
        if run.ready and (run.running & ~pauses).bit_count() < MOST_AT_ONCE:
            return Task("begin", _lowest(run.ready))
        return None


def _lowest(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


def _finishes(task: Task) -> bool:
    return task.kind == "finish"
