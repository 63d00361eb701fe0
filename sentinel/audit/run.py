"""The engine: every case under every condition, for every model, a bounded number at a time."""

import asyncio
import random
from collections.abc import Callable, Iterator, Sequence
from itertools import count

from sentinel.audit.experiment import Audit, Experiment
from sentinel.audit.results import Observation, Results
from sentinel.audit.trial import CallFailed, CallRunner, Trial

_Planned = tuple[int, Experiment, Trial]


async def observe(
    audit: Audit,
    models: Sequence[str],
    caller: CallRunner,
    concurrency: int = 1,
    done: Callable[[Observation], None] = lambda _: None,
) -> Results:
    """The result's order is the definition's, whatever order the answers came in."""
    observations: list[Observation] = []

    async def work(plan: Iterator[_Planned]) -> None:
        for id_, experiment, trial in plan:
            observations.append(await _run_trial(id_, experiment, trial))
            done(observations[-1])
            if not len(observations) % 64:  # answers from the journal never wait for anything
                await asyncio.sleep(0)

    size = sum(experiment.size for experiment in audit.experiments)
    plans = [_plan(audit, model, caller, index * size) for index, model in enumerate(models)]
    try:
        async with asyncio.TaskGroup() as workers:
            for plan in plans * concurrency:
                workers.create_task(work(plan))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return Results(sorted(observations, key=lambda one: one.id))


def _plan(audit: Audit, model: str, caller: CallRunner, first_id: int) -> Iterator[_Planned]:
    """A case's conditions are asked together and shuffled, so that drift favours none of them."""
    ids, shuffler = count(first_id), random.Random(0)
    for experiment in audit.experiments:
        for case in experiment.cases:
            cells = [
                (next(ids), condition, sample)
                for condition in experiment.conditions
                if experiment.applies(case, condition)
                for sample in range(experiment.samples)
            ]
            shuffler.shuffle(cells)
            for id_, condition, sample in cells:
                trial = Trial(caller, experiment.name, model, case, condition, sample)
                yield id_, experiment, trial


async def _run_trial(id_: int, experiment: Experiment, trial: Trial) -> Observation:
    failed = False
    try:
        await experiment.script(trial)
    except CallFailed:
        failed = True
    place = experiment.name, trial.model, trial.case, trial.condition, trial.sample
    return Observation(id_, *place, trial.outcomes, failed, tuple(trial.trail))
