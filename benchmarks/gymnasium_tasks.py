"""The three algorithms on Gymnasium's own tasks: `python -m benchmarks.gymnasium_tasks [TASK...]`.

A score is the mean of 100 episodes without noise, on seeds that did not choose the actor.
"""

import sys
import time

import torch

from benchmarks.measuring import print_table
from cropsteer_trainer import learning
from cropsteer_trainer.job import Job

# Only a long, steady push ever finds the flag.
MOUNTAIN = {"steps": 30_000, "noise": "ou", "noise_reversion": 0.05, "noise_std": 0.6}
MOUNTAIN |= {"final_noise_std": 0.3, "warmup_steps": 5000}
BOX2D = {"parallel": 4, "layer1_size": 64, "layer2_size": 64, "critic_lr": 3e-3, "tau": 0.02}
BOX2D |= {"reward_scale": 0.1, "initial_temperature": 0.02}
# task: (goal, algorithms, settings that are not the defaults)
TASKS = {
    "Pendulum-v1": (-200, ("sac", "td3", "ddpg"), {"steps": 12_000}),
    "MountainCarContinuous-v0": (90, ("td3", "ddpg"), MOUNTAIN),
    "LunarLanderContinuous-v3": (200, ("sac",), BOX2D | {"steps": 200_000}),
    "BipedalWalker-v3": (300, ("sac",), BOX2D | {"steps": 900_000, "reward_scale": 0.3}),
}


def rows(tasks):
    for task in tasks:
        goal, algorithms, settings = TASKS[task]
        for algorithm in algorithms:
            started, run = time.perf_counter(), learning.start(Job(task, algorithm, 0, settings))
            learning.finish(run)
            seconds = time.perf_counter() - started
            with torch.no_grad():
                score = run.problem.score(run.best_actor, episodes=100, first_seed=1000)
            yield [
                task,
                algorithm.upper(),
                f"{score:.1f}",
                goal,
                f"{run.steps:,}",
                f"{seconds:.0f} s",
            ]


if __name__ == "__main__":
    headings = ["Task", "Algorithm", "Mean return", "Goal", "Steps", "Time"]
    print_table(headings, rows(sys.argv[1:] or TASKS))
