"""Scores one policy version: with its noise, without it, and beside the baselines."""

import time
from concurrent.futures import Executor, ThreadPoolExecutor
from itertools import repeat

import numpy as np

from cropsteer.cli.output import progress_bar
from cropsteer.policy.bundle import Bundle
from cropsteer.policy.runtime import Policy
from cropsteer.registry import Evaluation
from cropsteer_evaluator import baselines
from cropsteer_evaluator.episodes import OUTCOME, Episodes, Outcomes
from cropsteer_evaluator.pcse_check import check_on_pcse
from cropsteer_evaluator.pcse_jobs import play_episodes
from cropsteer_evaluator.settings import Settings
from cropsteer_evaluator.statistics import score
from cropsteer_simulator.task import Task

FAST_BATCH = 256
# Each job carries the graph and the weather, so jobs are few; but a core idles for half of one.
PCSE_JOBS, LARGEST_PCSE_BATCH = 256, 32
_A_TENTH_OF_A_CENT = 1e-3


class Evaluator:
    def __init__(self, settings: Settings, pcse_pool: Executor | None = None) -> None:
        self.settings, self._pool = settings, pcse_pool
        self._baselines: dict[str, baselines.ByYear] = {}

    def evaluate(self, bundle: Bundle, task: Task) -> Evaluation:
        started, settings = time.perf_counter(), self.settings
        episodes = Episodes(task, np.arange(settings.episodes), settings.seed)
        served = self.play(Episodes.each_year(task), bundle.graph)
        noisy = self.play(episodes, bundle.graph)
        profits, checked = noisy["profit"], {}
        if settings.engine == "fast":
            checked = check_on_pcse(task, Policy(bundle.graph), settings.seed, profits, self._pool)
        noiseless = np.take(served["profit"], episodes.numbers, mode="wrap")
        return Evaluation(
            **dict(score(noisy)),
            scenario=task.scenario.name,
            fingerprint=task.fingerprint,
            engine=settings.engine,
            seed=settings.seed,
            episodes=settings.episodes,
            has_noise=bool(np.abs(profits - noiseless).max() > _A_TENTH_OF_A_CENT),
            deterministic=score(served),
            pcse_check=checked,
            baselines=self._baselines_of(task),
            profits=profits.tolist(),
            seconds=time.perf_counter() - started,
        )

    def reuse_baselines(self, earlier: Evaluation) -> None:
        """Spare the slow baselines for tasks that are the same as that of `earlier`."""
        if len(earlier.baselines) > 1:
            self._baselines[earlier.fingerprint] = earlier.baselines

    def _baselines_of(self, task: Task) -> baselines.ByYear:
        if task.fingerprint not in self._baselines:
            wanted = self.settings.baselines
            thorough = baselines.is_open_field(task) if wanted is None else wanted
            self._baselines[task.fingerprint] = baselines.work_out(task, thorough)
        return self._baselines[task.fingerprint]

    def play(self, episodes: Episodes, graph: bytes) -> Outcomes:
        """The outcomes in the episodes' order. The batches do not depend on the cores."""
        count = len(episodes.numbers)
        threads = ThreadPoolExecutor(self.settings.cores)
        try:
            if self.settings.engine == "fast":
                batches = episodes.batches(FAST_BATCH)
                played = threads.map(Episodes.play, batches, repeat(Policy(graph)))
            else:
                batches = episodes.batches(min(-(-count // PCSE_JOBS), LARGEST_PCSE_BATCH))
                played = (self._pool or threads).map(play_episodes, batches, [graph] * len(batches))
            outcomes = np.empty(count, OUTCOME)
            with progress_bar() as progress:
                bar = progress.add_task(f"{count:,} episodes", total=count)
                for batch, part in zip(batches, played, strict=True):
                    outcomes[batch.numbers] = part
                    progress.advance(bar, len(part))
            return outcomes
        finally:
            threads.shutdown(cancel_futures=True)
