"""SAC's time to the study's mean and best profit on pcse-v0, beside Stable-Baselines3's.

Each has one core, ten minutes, the same network and batch size, and otherwise its own defaults.
A score is the mean of 32 episodes with the actor's noise. The peer's scoring is off its clock.
"""

import time
from contextlib import suppress

import gymnasium
import torch
from stable_baselines3 import SAC

from benchmarks.measuring import PCSE_V0_WEATHER, print_table
from cropsteer_simulator.environments import ENVIRONMENT_ID
from cropsteer_simulator.seasons import Seasons, play
from cropsteer_simulator.task import load_task
from cropsteer_trainer import learning
from cropsteer_trainer.job import Job
from cropsteer_trainer.settings import Settings

GOALS, CAP_SECONDS, SEED = (2250, 2802), 600, 101
TASK = load_task("pcse-v0", PCSE_V0_WEATHER)


def ours():
    started, curve = time.perf_counter(), []
    run = learning.start(Job(TASK, "sac", SEED, {}))

    def observe(*_):
        curve.append((time.perf_counter() - started, run.best_score, run.steps))
        if curve[-1][0] > CAP_SECONDS:
            raise TimeoutError

    with suppress(TimeoutError):
        learning.finish(run, observe)
    return curve


def theirs(engine):
    usual, scored = Settings(), Seasons(TASK, TASK.train_years * 32)
    made = gymnasium.make(
        ENVIRONMENT_ID, scenario="pcse-v0", weather=PCSE_V0_WEATHER, engine=engine
    )
    network = {"net_arch": [usual.layer1_size, usual.layer2_size]}
    model = SAC("MlpPolicy", made, batch_size=usual.batch_size, policy_kwargs=network, seed=SEED)
    seconds, curve = 0.0, []
    while seconds < CAP_SECONDS:
        started = time.perf_counter()
        model.learn(1000, reset_num_timesteps=False)
        seconds += time.perf_counter() - started
        score = play(scored, lambda now: model.predict(now.observations)[0]).mean()
        curve.append((seconds, score, model.num_timesteps))
    return curve


def row(name, curve):
    times = [next((f"{at:.0f} s" for at, score, _ in curve if score >= g), "never") for g in GOALS]
    seconds, _, steps = curve[-1]
    best = max(score for _, score, _ in curve)
    return [name, *times, f"{best:,.0f}", f"{steps:,} in {seconds:.0f} s"]


def rows():
    yield row("cropsteer, `fast` engine", ours())
    for engine in ("fast", "pcse"):
        yield row(f"Stable-Baselines3, `{engine}` engine", theirs(engine))


if __name__ == "__main__":
    torch.set_num_threads(1)
    print_table(["SAC", *(f"To {goal:,}" for goal in GOALS), "Best score", "Steps"], rows())
