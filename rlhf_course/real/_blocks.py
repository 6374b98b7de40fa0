"""Run some of a model's transformer blocks on a tree of texts. The model itself is never altered.

transformers has no call for part of a model. So its own `forward` runs on a shallow copy, which
has the same weights and a shorter list of blocks.
"""

import copy
import math
from typing import Any

import torch
from torch import Tensor, nn

from ._tree import Tree


class _Junction(nn.Module):
    """A block at which a pass can be joined, with a `given` input, or left, with its `output`."""

    def __init__(self, block: nn.Module, given: Tensor | None = None) -> None:
        super().__init__()
        self.block, self.given = block, given

    def forward(self, hidden_states: Tensor, *args: Any, **kwargs: Any) -> Any:
        result = self.block(hidden_states if self.given is None else self.given, *args, **kwargs)
        self.output: Tensor = (result[0] if isinstance(result, tuple) else result)[0]
        return result


def _replaced(module: Any, path: list[str], new: nn.Module, config: Any) -> Any:
    """A shallow copy of `module`, with `new` at the end of `path`."""
    if not path:
        return new
    view, inner = copy.copy(module), _replaced(getattr(module, path[0]), path[1:], new, config)
    vars(view).update(_modules=module._modules | {path[0]: inner}, config=config)
    return view


class Blocks:
    """A model's blocks, of which the top `trained` learn. Results have one row for each node."""

    def __init__(self, model: Any, trained: int) -> None:
        count = getattr(model.config, "num_hidden_layers", None)
        lists = [
            (name, part)
            for name, part in model.base_model.named_modules()
            if isinstance(part, nn.ModuleList) and len(part) == count
        ]
        if not lists:
            raise ValueError("model has no list of transformer blocks")
        self._model, self._path, self.all = model, lists[0][0].split("."), list(lists[0][1])
        if trained >= len(self.all):
            raise ValueError(f"trained_blocks must be fewer than the model's {count} blocks")
        self.frozen = len(self.all) - trained

    def lower(self, tree: Tree, count: int) -> Tensor:
        """The output of the lowest `count` blocks."""
        last = _Junction(self.all[count - 1])
        with torch.no_grad():
            self._run([*self.all[: count - 1], last], tree, range(len(tree)))
        return last.output

    def upper(self, tree: Tree, states: Tensor) -> Tensor:
        """The model's last hidden states, from the frozen blocks' `states` of the first nodes."""
        first, *rest = self.all[self.frozen :]
        blocks = [_Junction(first, states[None]), *rest]
        return self._run(blocks, tree, range(len(states)), skipped=self.frozen)

    def whole(self, tree: Tree, nodes: range, cache: Any) -> tuple[Tensor, Tensor]:
        """Read `nodes` into a cache of those before. Give the frozen and the last hidden states."""
        blocks = self.all.copy()
        blocks[self.frozen - 1] = junction = _Junction(blocks[self.frozen - 1])
        hidden = self._run(blocks, tree, nodes, cache=cache)
        return junction.output, hidden

    def _run(
        self, blocks: list[nn.Module], tree: Tree, nodes: range, skipped: int = 0, cache: Any = None
    ) -> Tensor:
        config, device = copy.copy(self._model.config), self._model.device
        if skipped and getattr(config, "layer_types", None):  # looked up by place in the list
            vars(config)["layer_types"] = config.layer_types[skipped:]
        mask = None
        if tree.branches(nodes):
            visible = torch.from_numpy(tree.visible(nodes)).to(device)
            mask = torch.where(visible, 0.0, torch.finfo(torch.float32).min)[None, None]
        output = _replaced(self._model.base_model, self._path, nn.ModuleList(blocks), config)(
            torch.tensor([tree.tokens[nodes.start : nodes.stop]], device=device),
            position_ids=torch.tensor([tree.positions[nodes.start : nodes.stop]], device=device),
            attention_mask=torch.ones(1, nodes.stop, device=device) if mask is None else mask,
            cache=cache,
            use_cache=cache is not None,
        )
        hidden: Tensor = output.last_hidden_state[0]
        return hidden

    def longest_in_a_tree(self) -> float:
        """How long a text may be, for the model to obey a tree's mask. Longer ones are read alone.

        The mask takes the place of any sliding window. Recurrent layers and ALiBi know no mask.
        """
        config = self._model.config
        kinds = set(getattr(config, "layer_types", None) or ())
        if (
            not (self._model.is_backend_compatible() or config.model_type == "gpt2")
            or config._attn_implementation not in ("sdpa", "eager")
            or kinds - {"full_attention", "sliding_attention"}
        ):
            return 0
        return getattr(config, "sliding_window", None) or math.inf
