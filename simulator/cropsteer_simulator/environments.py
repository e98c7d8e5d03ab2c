"""The seasons as Gymnasium environments, single and vector. Importing this registers them."""

from pathlib import Path
from typing import Any, ClassVar, Literal

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from cropsteer.variables import ACTIONS, OBSERVATIONS, Float32
from cropsteer_simulator.seasons import EngineName, Seasons
from cropsteer_simulator.task import load_task

ENVIRONMENT_ID = "cropsteer/Season-v0"
Info = dict[str, Any]


class _Years:
    """Draws each episode's year, and keeps the batch of seasons for it."""

    def __init__(
        self,
        size: int,
        scenario: str = "chamber",
        weather: str | Path | None = None,
        engine: EngineName = "fast",
        years: Literal["train", "test"] = "train",
        threads: int = 1,
    ) -> None:
        self._task = load_task(scenario, None if weather is None else Path(weather))
        self._years = {"train": self._task.train_years, "test": self._task.test_years}[years]
        self._size, self._engine, self._threads = size, engine, threads
        self._batches: dict[int, Seasons] = {}

    def start(self, random: np.random.Generator, options: Info | None) -> Seasons:
        year = int((options or {}).get("year") or random.choice(self._years))
        if year not in self._batches:
            if self._size > 1:
                self._batches.clear()  # A large batch for each year would add up.
            years = [year] * self._size
            self._batches[year] = Seasons(self._task, years, self._engine, self._threads)
        self._batches[year].reset()
        return self._batches[year]


def _scaled_space(width: int) -> Box[Any]:
    return Box(-1.0, 1.0, (width,), np.float32)


class SeasonEnv(gymnasium.Env[Float32, Float32]):
    """One season an episode. `info["applied"]` holds its water, N, P and K so far."""

    def __init__(self, **settings: Any) -> None:
        self._years = _Years(1, **settings)
        self.observation_space = _scaled_space(len(OBSERVATIONS))
        self.action_space = _scaled_space(len(ACTIONS))

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Float32, Info]:
        super().reset(seed=seed)
        self._season = self._years.start(self.np_random, options)
        return self._season.observations[0].copy(), self._info()

    def step(self, action: Float32) -> tuple[Float32, float, bool, bool, Info]:
        observations, rewards, ended = self._season.step(np.asarray(action)[None])
        return observations[0].copy(), float(rewards[0]), bool(ended[0]), False, self._info()

    def _info(self) -> Info:
        return {"year": self._season.years[0], "applied": self._season.applied[0].copy()}


class SeasonVectorEnv(VectorEnv[Float32, Float32, NDArray[Any]]):
    """`num_envs` seasons of one year, which end together. The step after that draws a new year."""

    metadata: ClassVar[Info] = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # type: ignore[misc]

    def __init__(self, num_envs: int = 1, **settings: Any) -> None:
        self.num_envs = num_envs
        self._years = _Years(num_envs, **settings)
        self.single_observation_space = _scaled_space(len(OBSERVATIONS))
        self.single_action_space = _scaled_space(len(ACTIONS))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Float32, Info]:
        super().reset(seed=seed)
        self._seasons = self._years.start(self.np_random, options)
        return self._seasons.observations.copy(), self._info()

    def step(
        self, actions: Float32
    ) -> tuple[Float32, NDArray[Any], NDArray[Any], NDArray[Any], Info]:
        if self._seasons.finished:
            self.reset()
        else:
            self._seasons.step(actions)
        now, truncated = self._seasons, np.zeros(self.num_envs, np.bool_)
        return (
            now.observations.copy(),
            now.rewards.copy(),
            now.ended.copy(),
            truncated,
            self._info(),
        )

    def _info(self) -> Info:
        everywhere = np.ones(self.num_envs, np.bool_)
        return {
            "year": np.full(self.num_envs, self._seasons.years[0]),
            "_year": everywhere,
            "applied": self._seasons.applied.copy(),
            "_applied": everywhere.copy(),
        }


gymnasium.register(
    ENVIRONMENT_ID, f"{__name__}:SeasonEnv", vector_entry_point=f"{__name__}:SeasonVectorEnv"
)
