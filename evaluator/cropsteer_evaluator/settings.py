"""How policies are scored, and the processes that this takes. It is light to import."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cropsteer_evaluator.pcse_jobs import warm_up
from cropsteer_simulator.parallel import executor, usable_cores

if TYPE_CHECKING:
    from cropsteer_evaluator.evaluation import Evaluator

#: Whether the farms ask for actions with the policy's noise.
Mode = Literal["deterministic", "noisy"]


@dataclass(frozen=True)
class Settings:
    episodes: int = 1000
    seed: int = 0
    engine: Literal["fast", "pcse"] = "fast"
    workers: int | None = None
    scheduler: str | None = None
    weather: Path | None = None
    #: Whether to work out the tuned rule and the hindsight plan. By default, for open fields.
    baselines: bool | None = None

    @property
    def cores(self) -> int:
        return self.workers or usable_cores()


@contextmanager
def start_evaluator(settings: Settings) -> Iterator["Evaluator"]:
    with ExitStack() as stack:
        pool = None
        if settings.engine == "pcse":
            pool = stack.enter_context(executor(settings.cores, settings.scheduler))
        elif settings.cores > 1:
            # It loads PCSE for the check, while this process loads and plays the fast engine.
            pool = stack.enter_context(executor(1))
            pool.submit(warm_up)
        from cropsteer_evaluator.evaluation import Evaluator

        yield Evaluator(settings, pool)
