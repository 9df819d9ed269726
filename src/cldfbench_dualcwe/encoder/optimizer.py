"""AdamW with torch's default settings and gradient clipping."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adamw import adamw

MAX_GRADIENT_NORM = 1


class ClippedAdamW:
    """A wrapper of the functional AdamW.

    The optimizer classes of torch import its compiler, which takes longer than a small run trains.
    """

    def __init__(self, parameters: Iterable[Tensor]) -> None:
        self._parameters = list(parameters)
        self._first_moments = [torch.zeros_like(parameter) for parameter in self._parameters]
        self._second_moments = [torch.zeros_like(parameter) for parameter in self._parameters]
        self._step_counts = [parameter.new_zeros(()) for parameter in self._parameters]

    def get_state_tensors(self) -> list[Tensor]:
        return self._first_moments + self._second_moments + self._step_counts

    def update_parameters(self, loss: Tensor, learning_rate: float) -> None:
        """Backpropagate `loss`, clip the gradient norm, and take one AdamW step."""
        for parameter in self._parameters:
            parameter.grad = None
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._parameters, MAX_GRADIENT_NORM, foreach=True)
        gradients = [parameter.grad for parameter in self._parameters if parameter.grad is not None]
        with torch.no_grad():
            adamw(
                params=self._parameters,
                grads=gradients,
                exp_avgs=self._first_moments,
                exp_avg_sqs=self._second_moments,
                max_exp_avg_sqs=[],
                state_steps=self._step_counts,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=learning_rate,
                weight_decay=0.01,
                eps=1e-8,
                maximize=False,
            )
