"""Turns rounds of play into n-step transitions, and keeps the latest of them."""

from typing import Any, NamedTuple

import torch
from torch import Tensor


class Rollout(NamedTuple):
    """A round of play: [steps, copies, ...]. A state starts with what the actor sees."""

    states: Tensor
    actions: Tensor
    rewards: Tensor
    next_states: Tensor
    #: The episode ended there, and nothing follows.
    terminal: Tensor
    #: The episode ended there or was cut off, so the next step belongs to another.
    last: Tensor
    #: False for the steps of a copy that waits for the others.
    played: Tensor


class Batch(NamedTuple):
    """The target of Q(states, actions) is returns + discounts * V(later_states)."""

    states: Tensor
    actions: Tensor
    returns: Tensor
    discounts: Tensor
    later_states: Tensor


def n_step_transitions(rollout: Rollout, n: int, gamma: float) -> Batch:
    """R = r[t] + gamma r[t+1] + ... + gamma^(k-1) r[t+k-1], with discount gamma^k.

    k is n, or less where the episode or the round ends sooner. After a terminal the discount is 0.
    """
    step, copy = rollout.played.nonzero(as_tuple=True)
    returns, discounts = rollout.rewards[step, copy], torch.full(step.shape, gamma)
    end = step
    for _ in range(n - 1):
        goes_on = ~rollout.last[end, copy] & (end < len(rollout.last) - 1)
        end = end + goes_on
        returns = returns + goes_on * discounts * rollout.rewards[end, copy]
        discounts = torch.where(goes_on, discounts * gamma, discounts)
    return Batch(
        rollout.states[step, copy],
        rollout.actions[step, copy],
        returns,
        discounts * ~rollout.terminal[end, copy],
        rollout.next_states[end, copy],
    )


class Replay:
    """A ring of transitions, each one row, so that a batch is a single gather."""

    def __init__(self, capacity: int, state_size: int, action_size: int) -> None:
        self._widths = [state_size, action_size, 1, 1, state_size]
        self._rows = torch.empty(capacity, sum(self._widths))
        self._added = 0

    def __len__(self) -> int:
        return min(self._added, len(self._rows))

    def add(self, transitions: Batch) -> None:
        rows = torch.column_stack(transitions)[-len(self._rows) :]
        self._rows[(self._added + torch.arange(len(rows))) % len(self._rows)] = rows
        self._added += len(rows)

    def sample(self, size: int) -> Batch:
        rows = self._rows.index_select(0, torch.randint(len(self), (size,)))
        states, actions, returns, discounts, later = rows.split_with_sizes(self._widths, dim=1)
        return Batch(states, actions, returns[:, 0], discounts[:, 0], later)

    def state_dict(self) -> dict[str, Any]:
        rows = self._rows if len(self) == len(self._rows) else self._rows[: len(self)].clone()
        return {"rows": rows, "added": self._added}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._added = state["added"]
        self._rows[: len(self)] = state["rows"]
