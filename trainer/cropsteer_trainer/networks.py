"""The actor and the critics."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from cropsteer_trainer.settings import Settings

_LOG_STD_RANGE = (-9.0, 1.0)


class Actor(nn.Module):
    """A perceptron, and beside it a linear map that direct search can set and refine."""

    def __init__(self, inputs: int, actions: int, settings: Settings, stochastic: bool) -> None:
        super().__init__()
        self.stochastic = stochastic
        layers: list[nn.Module] = []
        for fan_in, fan_out in pairwise((inputs, settings.layer1_size, settings.layer2_size)):
            norm = [nn.LayerNorm(fan_out)] if settings.layer_norm == "all" else []
            layers += [nn.Linear(fan_in, fan_out), *norm, nn.ReLU(inplace=True)]
        self.body = nn.Sequential(*layers)
        self.head = nn.Linear(settings.layer2_size, actions * (1 + stochastic))
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)
        self.shortcut: Tensor
        self.register_buffer("shortcut", torch.zeros(inputs, actions))

    def distribution(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The mean before the tanh, and its log standard deviation: empty if there is none."""
        actions = self.shortcut.shape[1]
        mean, log_std = self.head(self.body(features)).tensor_split((actions,), dim=1)
        return torch.addmm(mean, features, self.shortcut), log_std.clamp(*_LOG_STD_RANGE)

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

        def weights(fan_in: int, rows: int, columns: int) -> nn.Parameter:
            return nn.Parameter(torch.empty(count, rows, columns).uniform_(-1, 1) * fan_in**-0.5)

        first, second = settings.layer1_size, settings.layer2_size
        # Apart, so that the actor's gradient need not flow back to the state.
        self.from_state = weights(inputs + actions, inputs, first)
        self.from_action = weights(inputs + actions, actions, first)
        self.first_bias = weights(inputs + actions, 1, first)
        self.second, self.second_bias = weights(first, first, second), weights(first, 1, second)
        self.last, self.last_bias = weights(second, 1, second), weights(second, 1, 1)
        self._layers: list[Tensor] = list(self.parameters())
        self._normalised = settings.layer_norm != "none"

    def forward(self, states: Tensor, actions: Tensor, only_first: bool = False) -> Tensor:
        """[critics, batch]"""
        layers = [weights[:1] for weights in self._layers] if only_first else self._layers
        from_state, from_action, first_bias, second, second_bias, last, last_bias = layers
        count = len(second)
        hidden = torch.baddbmm(first_bias, states.expand(count, -1, -1), from_state)
        hidden = self._activate(hidden.baddbmm_(actions.expand(count, -1, -1), from_action))
        hidden = self._activate(torch.baddbmm(second_bias, hidden, second))
        return torch.baddbmm(last_bias, last, hidden.mT).squeeze(1)

    def _activate(self, hidden: Tensor) -> Tensor:
        if self._normalised:
            hidden = functional.layer_norm(hidden, hidden.shape[-1:])
        return hidden.relu_()
