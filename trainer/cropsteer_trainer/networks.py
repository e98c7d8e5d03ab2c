"""The actor and the critics."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from cropsteer_trainer.settings import Settings

_LOG_STD_RANGE = (-9.0, 1.0)


class Actor(nn.Module):
    def __init__(self, inputs: int, actions: int, settings: Settings, stochastic: bool) -> None:
        super().__init__()
        self.actions, self.stochastic = actions, stochastic
        first, second = settings.layer1_size, settings.layer2_size
        self.first, self.first_bias = _weights(inputs, inputs, first), _weights(inputs, first)
        self.second, self.second_bias = _weights(first, first, second), _weights(first, second)
        # A new actor starts in the middle of each range.
        self.head = nn.Parameter(torch.zeros(actions * (1 + stochastic), second))
        self.head_bias = nn.Parameter(torch.zeros(len(self.head)))
        self._normalised = settings.layer_norm == "all"

    def distribution(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The mean before the tanh, and its log standard deviation: empty if there is none."""
        hidden = _activate(torch.addmm(self.first_bias, features, self.first), self._normalised)
        hidden = _activate(torch.addmm(self.second_bias, hidden, self.second), self._normalised)
        outputs = functional.linear(hidden, self.head, self.head_bias)
        mean, log_std = outputs.split_with_sizes((self.actions, self.actions * self.stochastic), 1)
        return mean, functional.hardtanh(log_std, *_LOG_STD_RANGE)

    def forward(self, features: Tensor, noise: Tensor | None = None) -> Tensor:
        """The action in [-1, 1]. An actor that is not stochastic ignores `noise`."""
        mean, log_std = self.distribution(features)
        if self.stochastic and noise is not None:
            mean = mean + log_std.exp() * noise
        return mean.tanh()


class Critics(nn.Module):
    """`count` Q-functions, stacked so that each layer of them all is one product."""

    def __init__(self, inputs: int, actions: int, settings: Settings, count: int) -> None:
        super().__init__()
        inputs, first, second = inputs + actions, settings.layer1_size, settings.layer2_size
        self.first = _weights(inputs, count, inputs, first)
        self.first_bias = _weights(inputs, count, 1, first)
        self.second = _weights(first, count, first, second)
        self.second_bias = _weights(first, count, 1, second)
        self.last, self.last_bias = _weights(second, count, 1, second), _weights(second, count, 1)
        self._layers: list[Tensor] = list(self.parameters())
        # The same memory, which autograd takes for constants.
        self._frozen = [weights.detach() for weights in self._layers]
        self._first_frozen = [weights[:1] for weights in self._frozen]
        self._normalised = settings.layer_norm != "none"

    def forward(self, states: Tensor, actions: Tensor) -> Tensor:
        """[critics, batch]"""
        return self._values(self._layers, states, actions)

    def judge(self, states: Tensor, actions: Tensor, only_first: bool = False) -> Tensor:
        """As `forward`, with a gradient for the actions alone."""
        return self._values(self._first_frozen if only_first else self._frozen, states, actions)

    def _values(self, layers: list[Tensor], states: Tensor, actions: Tensor) -> Tensor:
        first, first_bias, second, second_bias, last, last_bias = layers
        inputs = torch.cat((states, actions), dim=1).expand(first.shape[0], -1, -1)
        hidden = _activate(torch.baddbmm(first_bias, inputs, first), self._normalised)
        hidden = _activate(torch.baddbmm(second_bias, hidden, second), self._normalised)
        # A product with a single column is three times slower than this.
        return (hidden * last).sum(dim=2) + last_bias


def _weights(fan_in: int, *shape: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape).uniform_(-1, 1) * fan_in**-0.5)


def _activate(hidden: Tensor, normalised: bool) -> Tensor:
    return (torch.layer_norm(hidden, hidden.shape[-1:]) if normalised else hidden).relu_()
