"""What is to be learned, and how."""

import re
from dataclasses import dataclass
from typing import Any

from cropsteer.errors import UserError
from cropsteer_simulator.planning.levers import Levers
from cropsteer_simulator.task import Task
from cropsteer_trainer.settings import Algorithm, Settings, defaults


@dataclass(frozen=True)
class Job:
    #: A crop's task, or the id of a Gymnasium task.
    task: Task | str
    algorithm: Algorithm
    seed: int
    #: The settings that the user gave.
    chosen: dict[str, Any]

    @property
    def name(self) -> str:
        if isinstance(self.task, str):
            return re.sub(r"[^a-z0-9]+", "-", self.task.lower()).strip("-")[:60]
        return self.task.scenario.name

    @property
    def settings(self) -> Settings:
        if isinstance(self.task, str):
            usual = defaults(self.algorithm, "gymnasium")
        else:
            usual = defaults(self.algorithm, "passes" if Levers(self.task).in_passes else "daily")
        settings = Settings.parse(usual | self.chosen, "settings")
        if isinstance(self.task, str) and (settings.warm_start or settings.refine):
            raise UserError("--warm-start and --refine search a crop's seasons, so not with --env")
        return settings

    def description(self) -> dict[str, Any]:
        """Plain data that is equal for two jobs if they do the same."""
        task = self.task if isinstance(self.task, str) else self.task.fingerprint
        identity = {"scenario or weather": task, "algorithm": self.algorithm, "seed": self.seed}
        return identity | self.settings.model_dump()

    def require_same_as(self, stored: dict[str, Any], origin: str) -> None:
        for name, value in self.description().items():
            if stored.get(name) != value:
                raise UserError(
                    f"{origin} began with another {name}: {stored.get(name)}, not {value}"
                )
