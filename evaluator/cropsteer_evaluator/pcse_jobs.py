"""The work that runs on the real PCSE, in this process or in another. It is light to import."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING

from cropsteer.errors import UserError

if TYPE_CHECKING:
    from cropsteer.variables import Float32
    from cropsteer_evaluator.episodes import Episodes, Outcomes
    from cropsteer_simulator.task import Task

# PCSE keeps state in its modules, and a Dask worker may have several threads.
_ONE_AT_A_TIME = threading.Lock()


def warm_up() -> None:
    import_module("cropsteer_simulator.engines.reference")
    import_module("cropsteer_simulator.seasons")


def replayed_profit(task: "Task", year: int, actions: "Float32") -> float:
    from cropsteer_simulator.seasons import replay

    with _pcse():
        return replay(task, year, actions, "pcse").profit


def play_episodes(episodes: "Episodes", graph: bytes) -> "Outcomes":
    from cropsteer.policy.runtime import Policy

    with _pcse():
        return episodes.play(Policy(graph), "pcse")


@contextmanager
def _pcse() -> Iterator[None]:
    from cropsteer_simulator.engines.pcse_library import pcse

    with _ONE_AT_A_TIME:
        try:
            yield
        except pcse.exceptions.PCSEError as error:
            raise UserError(f"PCSE stopped: {error}") from None
