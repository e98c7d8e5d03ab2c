"""Decides whether a scored version replaces the champion, and stores why."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cropsteer.errors import UserError
from cropsteer.registry import Aliases, Registry, StorageError
from cropsteer.registry.aliases import crown
from cropsteer.registry.records import Decision
from cropsteer_evaluator.baselines import doing_nothing
from cropsteer_evaluator.episodes import Episodes, Outcomes
from cropsteer_evaluator.evaluation import Evaluator
from cropsteer_evaluator.settings import Mode
from cropsteer_evaluator.statistics import Gain
from cropsteer_evaluator.tasks import own_task
from cropsteer_simulator.task import Task


class _Overtaken(Exception):
    """The aliases changed while a challenger was judged."""


@dataclass(frozen=True)
class Judge:
    """Both sides are played afresh, so that no stored seed, count or release can tilt the match."""

    registry: Registry
    evaluator: Evaluator
    mode: Mode

    def decide(self, name: str, version: int) -> Decision | None:
        """The stored decision. A canary gets none: it is on trial by hand."""
        while (aliases := self.registry.aliases(name)).canary != version:
            try:
                decision = self._settle(name, version, aliases)
            except _Overtaken:
                continue
            decisions = self.registry.decisions(name)
            return decision if decisions.add(version, decision) else decisions.get(version)
        return None

    def _settle(self, name: str, version: int, aliases: Aliases) -> Decision:
        if version in (aliases.champion, *aliases.former_champions):
            return self._as_promoted_before(name, version)
        wins, reason = self._verdict(name, version, aliases)

        def crown_unless_overtaken(now: Aliases) -> Aliases:
            if now != aliases:
                raise _Overtaken
            return crown(now, version, reason)

        if wins:
            self.registry.change_aliases(name, crown_unless_overtaken)
        outcome: Literal["promoted", "refused"] = "promoted" if wins else "refused"
        return Decision(outcome=outcome, reason=reason, champion=aliases.champion)

    def _as_promoted_before(self, name: str, version: int) -> Decision:
        """By hand, by another evaluator, or by a run that was killed before it said so."""
        change = next(one for one in self.registry.history(name) if one.champion == version)
        before = next(iter(change.former_champions), None)
        return Decision(outcome="promoted", reason=change.reason, champion=before)

    def _verdict(self, name: str, version: int, aliases: Aliases) -> tuple[bool, str]:
        bundle = self.registry.fetch(name, version)
        for withdrawn in aliases.rolled_back:
            if self.registry.manifest(name, withdrawn).graph_sha256 == bundle.manifest.graph_sha256:
                return False, f"its graph was rolled back, as version {withdrawn}"
        weather = self.evaluator.settings.weather
        task = own_task(bundle, weather)
        challenger = self._play(task, bundle.graph)
        if aliases.champion is None:
            rival = "doing nothing"
            to_beat = np.resize(doing_nothing(task, list(task.test_years)), len(challenger))
        else:
            rival = f"version {aliases.champion}"
            try:
                champion = self.registry.fetch(name, aliases.champion)
                if own_task(champion, weather).fingerprint != task.fingerprint:
                    raise UserError("their scenarios, weather or prices differ")
                to_beat = self._play(task, champion.graph)["profit"]
            except StorageError:
                raise
            except UserError as error:
                return False, f"cannot be compared with {rival}: {error}"

        gain = Gain.of(challenger["profit"] - to_beat, challenger["year"])
        return gain.is_sure, gain.over(rival)

    def _play(self, task: Task, graph: bytes) -> Outcomes:
        settings, episodes = self.evaluator.settings, Episodes.each_year(task)
        if self.mode == "noisy":
            count = max(settings.episodes, len(task.test_years), 2)
            episodes = Episodes(task, np.arange(count), settings.seed)
        return self.evaluator.play(episodes, graph)
