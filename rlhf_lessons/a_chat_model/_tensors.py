"""Hand a check's arrays to an answer in torch, and bring back its values and its gradients.

Tensors share their arrays' memory, so the check sees an input that was changed in place.
"""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from importlib import import_module
from types import SimpleNamespace
from typing import Any, Self

import numpy as np

from rlhf_course.core.inputs import Array
from rlhf_course.notebook.checking.rules import Broken

Tensor = Any


def torch() -> Any:
    """Imported at the first check, since the catalogue loads this folder on every computer."""
    return import_module("torch")


def _tensors(*case: Any) -> list[Any]:
    return [torch().from_numpy(x) if isinstance(x, np.ndarray) else x for x in case]


def _gradient(leaf: Tensor) -> Array:
    found: Array = np.zeros(leaf.shape) if leaf.grad is None else leaf.grad.numpy()
    return found


def with_gradients(answer: Callable[..., Any], *case: Any) -> tuple[Array, ...]:
    """The result, and then its gradient on each argument that holds floats."""
    tensors = _tensors(*case)
    leaves = [x.requires_grad_() for x in tensors if torch().is_tensor(x) and x.is_floating_point()]
    result = answer(*tensors)
    if result is None:
        raise Broken("return a tensor", "It returns None. Does it reach a `return`?")
    if not getattr(result, "requires_grad", False):
        raise Broken(
            "keep autograd's record",
            f"It returns a {type(result).__name__} with no record of how it was computed, so no "
            "gradient can flow back. `.item()`, `.detach()`, `torch.tensor(...)` and NumPy all "
            "drop the record.",
        )
    if result.shape == (1,):  # that too is one number
        result = result[0]
    # Unequal weights, so that the gradient of each entry counts.
    weights = 1 + torch().arange(result.numel()).reshape(result.shape)
    (weights * result).sum().backward()
    return result.detach().numpy(), *map(_gradient, leaves)


@dataclass
class TinyModel:
    """A language model that looks up the logits of the next token by the last one."""

    table: Any
    device = "cpu"

    def __call__(self, input_ids: Tensor, attention_mask: Tensor = None) -> SimpleNamespace:
        return SimpleNamespace(logits=self.table[input_ids])

    def parameters(self) -> list[Tensor]:
        return [self.table]

    def zero_grad(self, set_to_none: bool = True) -> None:
        self.table.grad = None

    def train(self, mode: bool = True) -> Self:
        return self

    def eval(self) -> Self:
        return self


@dataclass
class SGD:
    """Gradient descent. The first use of one of torch's own optimisers takes seconds of imports."""

    lr: float
    weights: Tensor = None

    def zero_grad(self, set_to_none: bool = True) -> None:
        self.weights.grad = None

    def step(self) -> None:
        self.weights.detach().sub_(torch().from_numpy(self.lr * _gradient(self.weights)))


def two_steps(
    answer: Callable[..., Any], model: TinyModel, reference: TinyModel, optimizer: SGD, *rest: Any
) -> tuple[Array, Array, float]:
    """Two epochs on one batch, since a gradient that was never cleared shows only in the second."""
    live, frozen = (torch().tensor(each.table, requires_grad=True) for each in (model, reference))
    models = TinyModel(live), TinyModel(frozen), SGD(optimizer.lr, live)
    # The first step has a copy, so that an input changed in place is named, and spoils no result.
    losses = [answer(*models, *_tensors(*batch)) for batch in (deepcopy(rest), rest)]
    if losses[0] is None or getattr(losses[0], "requires_grad", False):
        found = "None" if losses[0] is None else "a tensor that holds on to autograd's whole record"
        raise Broken(
            "return the loss as a number", f"It returns {found}. `.item()` gives a number."
        )
    moved = live.detach().numpy() - model.table
    return np.array([np.asarray(loss) for loss in losses]), moved, abs(_gradient(frozen)).max()
