"""Searches settings with Optuna. The study stays in this process; workers need only cropsteer."""

import threading
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import NamedTuple

import optuna
from optuna.storages.journal import JournalFileBackend
from optuna.trial import FrozenTrial, Trial, TrialState

from cropsteer.errors import UserError
from cropsteer_trainer.job import Job
from cropsteer_trainer.search_space import Space, grid

# A trial is pruned at one of these shares of its budget, if it trails the median trial there.
_CHECKPOINTS = (0.25, 0.5, 0.75)
_TRIALS_BEFORE_PRUNING = 3
_ONE_TRIAL_A_PROCESS = threading.Lock()


class Outcome(NamedTuple):
    state: TrialState
    score: float | None
    #: The best score so far at each checkpoint that was reached.
    standings: list[float]


def run_trial(job: Job, medians: list[float]) -> Outcome:
    # A Dask worker may have several threads, and they would share torch's random numbers.
    with _ONE_TRIAL_A_PROCESS:
        return _run_trial(job, medians)


def _run_trial(job: Job, medians: list[float]) -> Outcome:
    from cropsteer_trainer import learning
    from cropsteer_trainer.problems import DivergedError

    run = learning.start(job)
    standings: list[float] = []

    def observe(phase: str, done: float) -> None:
        due = sum(share <= done for share in _CHECKPOINTS) if phase == "Learning" else 0
        while run.curve and len(standings) < due:
            standings.append(run.best_score)
            if medians and run.best_score < medians[len(standings) - 1]:
                raise optuna.TrialPruned

    try:
        learning.finish(run, observe)
    except optuna.TrialPruned:
        return Outcome(TrialState.PRUNED, None, standings)
    except DivergedError:
        return Outcome(TrialState.FAIL, None, standings)
    return Outcome(TrialState.COMPLETE, run.best_score, standings)


class Sweep:
    """A grid if every setting is a list, and else Bayesian search. Its file lets it resume."""

    def __init__(self, job: Job, space: Space, file: Path, prune: bool) -> None:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._job, self._space, self._prune, self.grid = job, space, prune, grid(space)
        journal = JournalFileBackend(str(file))
        self.study = optuna.create_study(
            storage=optuna.storages.JournalStorage(journal),
            study_name="sweep",
            direction="maximize",
            load_if_exists=True,
        )
        # A resumed sweep must not draw its first settings again.
        self.study.sampler = optuna.samplers.TPESampler(
            seed=(job.seed + len(self.study.trials)) % 2**32, n_startup_trials=5, constant_liar=True
        )
        searched = {name: repr(part) for name, part in space.items()}
        if not self.study.user_attrs:
            self.study.set_user_attr("plan", {"job": job.description(), "space": searched})
        job.require_same_as(self.study.user_attrs["plan"]["job"], str(file))
        if self.study.user_attrs["plan"]["space"] != searched:
            raise UserError(f"{file} searched other settings: give this sweep another --name")

    @property
    def done(self) -> list[FrozenTrial]:
        return [t for t in self.study.trials if t.state.is_finished() and "ended" in t.user_attrs]

    def run(self, trials: int, pool: Executor, at_once: int) -> Iterator[FrozenTrial]:
        """Go on until `trials` have ended in all, and yield each as it does."""
        running: dict[Future[Outcome], Trial] = {}
        upcoming = self._upcoming(trials)
        while True:
            while len(running) < at_once and (trial := next(upcoming, None)):
                job = replace(self._job, chosen=self._job.chosen | trial.params)
                running[pool.submit(run_trial, job, self._medians())] = trial
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                trial, outcome = running.pop(future), future.result()
                for checkpoint, standing in enumerate(outcome.standings):
                    trial.report(standing, checkpoint)
                trial.set_user_attr("ended", True)
                yield self.study.tell(trial, outcome.score, outcome.state)

    def _upcoming(self, trials: int) -> Iterator[Trial]:
        # Trials that were cut off are run again, under new numbers.
        for cut_off in self.study.get_trials(states=[TrialState.RUNNING]):
            self.study.tell(cut_off.number, state=TrialState.FAIL)
            self.study.enqueue_trial(cut_off.params)
        for point in self.grid or ():
            self.study.enqueue_trial(point, skip_if_exists=True)
        for _ in range(trials - len(self.done)):
            yield self.study.ask(self._space)

    def _medians(self) -> list[float]:
        complete = [trial for trial in self.done if trial.state == TrialState.COMPLETE]
        curves = [list(trial.intermediate_values.values()) for trial in complete]
        curves = [curve for curve in curves if len(curve) == len(_CHECKPOINTS)]
        if not self._prune or len(curves) < _TRIALS_BEFORE_PRUNING:
            return []
        return [median(standings) for standings in zip(*curves, strict=True)]
