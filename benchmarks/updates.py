"""SAC's updates a second beside Stable-Baselines3's: same inputs, networks and batch; one core."""

import time
from functools import partial

import gymnasium
import torch
from gymnasium.spaces import Box
from stable_baselines3 import SAC
from stable_baselines3.common.logger import Logger

from benchmarks.measuring import print_table, rates, repeat
from cropsteer_trainer.algorithms.actor_critic import Sizes
from cropsteer_trainer.algorithms.sac import Sac
from cropsteer_trainer.replay import Batch, Replay
from cropsteer_trainer.settings import Settings

OBSERVED, ACTIONS, STORED = 11, 13, 5000


class Anything(gymnasium.Env):
    """What the transitions hold has no bearing on the time of an update."""

    observation_space, action_space = Box(-1, 1, (OBSERVED,)), Box(-1, 1, (ACTIONS,))

    def reset(self, *, seed=None, options=None):
        return self.observation_space.sample(), {}

    def step(self, action):
        return self.observation_space.sample(), float(action[0]), False, False, {}


def ours(settings):
    agent = Sac(Sizes(OBSERVED, OBSERVED, ACTIONS), settings)
    agent.set_progress(0)
    replay = Replay(STORED, OBSERVED, ACTIONS)
    states, actions = torch.rand(STORED, OBSERVED), torch.rand(STORED, ACTIONS)
    replay.add(Batch(states, actions, actions[:, 0], torch.full((STORED,), 0.99), states.flip(0)))
    return partial(repeat, lambda: agent.update(replay.sample(settings.batch_size)))


def theirs(settings):
    network = {"net_arch": [settings.layer1_size, settings.layer2_size]}
    model = SAC("MlpPolicy", Anything(), learning_starts=STORED, policy_kwargs=network)
    model.set_logger(Logger(None, []))
    model.learn(STORED)

    def update(count):
        started = time.perf_counter()
        model.train(count, settings.batch_size)
        return count / (time.perf_counter() - started)

    return update


def compare(width):
    plain = Settings(layer1_size=width, layer2_size=width, layer_norm="none", saturation_penalty=0)
    runs = {"theirs": theirs(plain), "ours": ours(plain)}
    runs["normalised"] = ours(Settings(layer1_size=width, layer2_size=width))
    found = rates(runs, least=10, rounds=7)
    peer = found.pop("theirs")
    return [f"{width} x {width}", f"{peer:,.0f}"] + [
        f"{rate:,.0f} ({rate / peer:.2f}x)" for rate in found.values()
    ]


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    headings = ["Updates a second, batch 256", "Stable-Baselines3", "cropsteer", "With LayerNorm"]
    print_table(headings, map(compare, (64, 128, 256)))
