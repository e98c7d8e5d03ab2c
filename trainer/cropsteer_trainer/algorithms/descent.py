"""Adam, as one fused kernel. `torch.optim.Adam` spends seven times the kernel's time on checks."""

import torch
from torch import Tensor, nn


class Descent(nn.Module):
    def __init__(self, parameters: list[nn.Parameter], max_norm: float) -> None:
        super().__init__()
        self.rate, self._max_norm, self._learned = 0.0, max_norm, parameters
        self._weights = [weights.detach() for weights in parameters]
        self._means = [torch.zeros_like(weights) for weights in self._weights]
        self._squares = [torch.zeros_like(weights) for weights in self._weights]
        self._steps = torch.zeros(())

    def lower(self, loss: Tensor) -> None:
        gradients = [part.contiguous() for part in torch.autograd.grad(loss, self._learned)]
        if self._max_norm:
            norm = nn.utils.get_total_norm(gradients)
            torch._foreach_mul_(gradients, (self._max_norm / norm).clamp(max=1))
        torch._fused_adam_(
            self._weights,
            gradients,
            self._means,
            self._squares,
            [],
            [self._steps.add_(1)] * len(gradients),
            lr=self.rate,
            beta1=0.9,
            beta2=0.999,
            weight_decay=0.0,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )

    def get_extra_state(self) -> list[Tensor]:
        return [self._steps, *self._means, *self._squares]

    def set_extra_state(self, state: list[Tensor]) -> None:
        torch._foreach_copy_(self.get_extra_state(), state)
