"""A Hugging Face language model as a `Policy`. NumPy arrays go in and come out; torch is inside."""

import copy
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoTokenizer, DynamicCache

from ..core.inputs import (
    Array,
    Mask,
    generator,
    indices,
    listed,
    masked,
    number,
    positive,
    sequences,
    whole,
)
from ..training.policy import Evaluation, HarmfulStep, Prompt, Responses
from . import _folders, _sampling, _scoring
from ._blocks import Blocks
from ._pretrained import best_device, to_numpy
from ._text import Text, triples
from ._tree import Ids
from ._vocabulary import OutputLayer

# The KL of one step, for each token. Steps at the default rates come to about 0.01. Three steps
# of 0.3 cost SmolLM2 what it knew of capital cities, and one of 0.85 left it repeating one word.
_HARMFUL_KL = 0.25
# A toy has little to forget, and is rightly trained in far larger steps.
_TOY_VOCABULARY, _HARMFUL_TO_A_TOY = 1000, 5.0


class LanguageModelPolicy:
    """Makes a causal language model and its tokeniser into a `Policy`, with a new value head.

    A prompt is text to continue, a list of messages for the chat template, or a dict with either
    under "prompt" and any data of your own beside it. A response runs until the end token, or for
    `max_tokens` tokens. `temperature` is part of the policy: it applies to sampling and to scoring
    alike. Only the top `trained_blocks` transformer blocks learn. `step` first scales a gradient
    down to the length `max_grad_norm`, if that is given.

    The policy takes `model` over: it freezes the rest, turns dropout off, converts to float32 and
    moves to `device`, which by default is a GPU if there is one. Never change the frozen weights.
    """

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        *,
        max_tokens: int = 12,
        temperature: float = 1.0,
        trained_blocks: int = 2,
        max_grad_norm: float | None = None,
        device: str | None = None,
    ) -> None:
        self._max_tokens = whole("max_tokens", max_tokens)
        self._temperature = positive("temperature", temperature)
        self.trained_blocks = whole("trained_blocks", trained_blocks)
        self._clip = None if max_grad_norm is None else positive("max_grad_norm", max_grad_norm)
        if not hasattr(model, "generate") or model.config.is_encoder_decoder:
            raise ValueError("model must be what AutoModelForCausalLM.from_pretrained returns")
        blocks = Blocks(model, self.trained_blocks)
        if getattr(tokenizer, "eos_token_id", None) is None:
            raise ValueError("tokenizer must come from AutoTokenizer, and have an end token")
        others = model.generation_config.eos_token_id  # a chat model may have several
        ends = [tokenizer.eos_token_id, *np.ravel([] if others is None else others).tolist()]
        self.tokenizer, self._text = tokenizer, Text(tokenizer, ends)
        self._ends = self._text.ends

        model.to(best_device(device), torch.float32).eval().requires_grad_(False)
        nn.ModuleList(blocks.all[blocks.frozen :]).requires_grad_(True)
        self._output = OutputLayer(model.get_output_embeddings(), self._temperature)
        self._memory, self._longest_packed = _scoring.Memory(), blocks.longest_in_a_tree()
        head = nn.Linear(model.get_output_embeddings().in_features, 1).to(model.device)
        nn.init.zeros_(head.weight)
        nn.init.zeros_(head.bias)
        self._adopt(model, head)
        self._check_the_shortcuts()

    def _adopt(self, model: Any, value_head: nn.Linear) -> None:
        """Set up all that a policy does not share with its copies."""
        self.model, self._value_head = model, value_head
        self._blocks = Blocks(model, self.trained_blocks)
        self._scorer = _scoring.Scorer(self._blocks, self._output, value_head, self._memory)
        self._optimiser = torch.optim.Adam(
            self._scorer.weights, betas=(0.9, 0.99), maximize=True, fused=True
        )

    @torch.no_grad()
    def _check_the_shortcuts(self) -> None:
        """We run the blocks in two halves, on trees, and apply the output layer ourselves."""
        texts = [(0, 1, 2), (0, 2, 1)]
        ids = torch.tensor(texts, device=self.model.device)
        # transformers sets a model up to record its states on first use. Copies that were made
        # before then would each set up the blocks that they share, and record those twice.
        hidden = self.model.base_model(ids, output_hidden_states=True).last_hidden_state
        ours = self._output.logits(hidden[0]) * self._temperature
        if not torch.allclose(ours, self.model(ids).logits[0], rtol=1e-4, atol=1e-4):
            raise ValueError("model rescales or caps its logits, which is not supported")
        for tree, rows, paths in _scoring.divided(texts, self._packs(texts)):
            ours = self._blocks.upper(tree, self._blocks.lower(tree, self._blocks.frozen))
            if (ours[np.array(paths)] - hidden[rows]).norm() > 1e-3 * hidden.norm():
                kind = self.model.config.model_type
                raise ValueError(
                    f"model: {kind}'s blocks cannot be run apart, so it is not supported"
                )

    def copy(self) -> Self:
        """The same weights, with a fresh optimiser. Frozen weights are shared, not copied."""
        shared = [
            *self._blocks.all[: self._blocks.frozen],
            *(p for p in self.model.parameters() if not p.requires_grad),
        ]
        other = copy.copy(self)
        model = copy.deepcopy(self.model, {id(part): part for part in shared})
        other._adopt(model, copy.deepcopy(self._value_head))
        return other

    def _packs(self, texts: Sequence[Ids], more: int = 0) -> bool:
        return max(map(len, texts)) + more <= self._longest_packed

    def _fit(self, prompts: Sequence[Ids], lengths: Sequence[int]) -> None:
        limit = getattr(self.model.config, "max_position_embeddings", math.inf)
        for row, (prompt, length) in enumerate(zip(prompts, lengths, strict=True)):
            if len(prompt) + length > limit:
                raise ValueError(
                    f"prompts: row {row} has {len(prompt)} tokens, and with {length} more for its "
                    f"response that is over the model's limit of {limit}"
                )

    def _padded(self, prompts: Sequence[Prompt], replies: Sequence[Ids], width: int) -> Responses:
        tokens = np.array([reply + (self._ends[0],) * (width - len(reply)) for reply in replies])
        lengths = np.array([len(reply) for reply in replies])
        return Responses(tuple(prompts), tokens, np.arange(width) < lengths[:, None])

    def _ids(self, responses: Responses) -> tuple[list[Ids], list[Ids]]:
        """Check a batch, and give each row's prompt and reply without padding."""
        if not isinstance(responses, Responses):
            raise ValueError("responses must be a Responses, as `sample` and `encode` return")
        prompts = self._text.prompts(responses.prompts)
        mask, (given,) = sequences(responses.mask, tokens=responses.tokens)
        tokens = indices("tokens", given, self.model.get_input_embeddings().num_embeddings, ndim=2)
        if len(mask) != len(responses):
            raise ValueError(f"responses has {len(responses)} prompts and {len(mask)} rows")
        self._fit(prompts, mask.sum(axis=1).tolist())
        return prompts, [tuple(row[real].tolist()) for row, real in zip(tokens, mask, strict=True)]

    def sample(self, prompts: Sequence[Prompt], rng: np.random.Generator) -> Responses:
        """One response to each prompt, from the whole vocabulary: there is no top-k or top-p."""
        prompts = listed("prompts", prompts)
        return self._write(prompts, generator(rng).random((len(prompts), self._max_tokens)))

    def greedy(self, prompts: Sequence[Prompt]) -> Responses:
        """The response to each prompt that takes the likeliest token at every step."""
        prompts = listed("prompts", prompts)
        return self._write(prompts, np.full((len(prompts), self._max_tokens), np.nan))

    def _write(self, prompts: Sequence[Prompt], draws: Array) -> Responses:
        ids = self._text.prompts(prompts)
        self._fit(ids, [self._max_tokens] * len(ids))
        self.model.eval()
        packed, room = self._packs(ids, self._max_tokens), self._memory.states.maxsize
        replies: list[Ids] = [()] * len(ids)
        states: dict[int, Tensor] = {}
        for part in _sampling.groups(ids, self._max_tokens, packed):
            # Told of a sliding window, a cache would drop nodes that other rows still need.
            cache = DynamicCache(config=None if packed else self.model.config)
            written, frozen = _sampling.write(
                part, draws[part.rows], self._blocks, self._output, cache, self._ends
            )
            for row, path, reply in zip(part.rows, part.paths, written, strict=True):
                replies[row], room = tuple(reply), room - len(path) * frozen.shape[1]
                if room >= 0:
                    states[row] = frozen[path]
        if room >= 0:
            texts = _scoring.texts_read(ids, replies)
            self._memory.note(texts, [states[row] for row in range(len(ids))], self._packs(texts))
        return self._padded(prompts, replies, self._max_tokens)

    def _pieces(self, responses: Responses) -> Iterator[_scoring.Piece]:
        prompts, replies = self._ids(responses)
        self.model.eval()
        return _scoring.pieces(prompts, replies, self._packs)

    def evaluate(self, responses: Responses) -> Evaluation:
        """Each token's log-probability, value and entropy."""
        pieces, results = self._pieces(responses), np.zeros((3, *np.shape(responses.mask)))
        for piece in pieces:
            results[:, *piece.cells] = self._scorer.evaluate(piece)
        return Evaluation(*results)

    def backward(
        self,
        responses: Responses,
        d_logp: Array,
        d_values: Array | None = None,
        d_entropy: Array | None = None,
    ) -> None:
        """Carry an *objective's* gradients back to the weights, adding to any already there."""
        pieces = self._pieces(responses)
        named = {"d_logp": d_logp, "d_values": d_values, "d_entropy": d_entropy}
        given = {name: slope for name, slope in named.items() if slope is not None}
        slopes = dict(zip(given, masked(responses.mask, **given)[1], strict=True))
        for piece in pieces:
            self._scorer.backward(piece, **{name: d[*piece.cells] for name, d in slopes.items()})

    def step(self, lr: float) -> None:
        """Take one Adam step up the gradient, and clear it.

        A step that would wreck the model is taken back, with a `HarmfulStep`. Adam then starts afresh.
        """
        self._optimiser.param_groups[0]["lr"] = number("lr", lr)
        weights = self._scorer.weights
        before = [weight.detach().clone() for weight in weights]
        if self._clip is not None:
            nn.utils.clip_grad_norm_(weights, self._clip)
        self._optimiser.step()
        self._optimiser.zero_grad()
        is_toy = self.model.get_output_embeddings().out_features < _TOY_VOCABULARY
        if not (kl := self._scorer.stepped()) < (
            _HARMFUL_TO_A_TOY if is_toy else _HARMFUL_KL
        ):  # which NaN is not
            for weight, old in zip(weights, before, strict=True):
                weight.detach().copy_(old)
            self._optimiser.state.clear()
            raise HarmfulStep(
                f"One step at lr={lr:.2g} moved the policy by a KL of {kl:.2g} a token, which wrecks "
                "a model, so it was taken back. Leave lr out, or give a far lower one."
            )

    def defaults(self, trainer: str) -> dict[str, Any]:
        """A short, gentle run that suits a laptop. A wider model moves further at the same rate."""
        lr = 5e-5 * min(1, 768 / self._value_head.in_features)
        if trainer in ("sft", "dpo"):
            lr *= 0.4 if trainer == "dpo" else 1  # DPO also pushes down what the model does well
            return {"iterations": 20, "lr": lr, "batch_size": 8, "kl_samples": 2}
        return {"iterations": 20, "lr": lr, "samples": 8, "prompts_per_batch": 4}

    def _states(self, responses: Responses, block: int) -> Iterator[tuple[int, Array]]:
        """Each row, with `block`'s output after each token of its reply."""
        prompts, replies = self._ids(responses)
        texts = [prompt + reply for prompt, reply in zip(prompts, replies, strict=True)]
        self.model.eval()
        for tree, rows, paths in _scoring.divided(texts, self._packs(texts)):
            states = to_numpy(self._blocks.lower(tree, block))
            for row, path in zip(rows, paths, strict=True):
                yield row, states[path[len(prompts[row]) :]]

    def hidden_states(self, responses: Responses) -> Array:
        """The top frozen block's output *after* each token, (batch, time, width); 0 on padding.

        Training does not change it, so a reward model can be built on it.
        """
        found = dict(self._states(responses, self._blocks.frozen))
        states = np.zeros((*np.shape(responses.mask), found[0].shape[1]))
        for row, real in found.items():
            states[row, : len(real)] = real
        return states

    def features(
        self,
        responses: Responses,
        block: int | None = None,
        *,
        pool: Literal["mean", "last"] = "mean",
    ) -> Array:
        """A block's output, averaged over each reply or at its last token, (batch, width).

        Blocks count from 1, and the default is the top frozen one. Those above it are not run.
        """
        block = self._blocks.frozen if block is None else whole("block", block)
        if block > len(self._blocks.all):
            raise ValueError(f"block must be from 1 to {len(self._blocks.all)}; got {block}")
        if pool not in ("mean", "last"):
            raise ValueError(f'pool must be "mean" or "last"; got {pool!r}')
        found = {
            row: states[-1 if pool == "last" else 0 :].mean(axis=0)
            for row, states in self._states(responses, block)
        }
        return np.array([found[row] for row in range(len(found))])

    def encode(self, prompts: Sequence[Prompt], replies: Sequence[str]) -> Responses:
        """Each reply as a finished turn that answers its prompt. Nothing is cut off."""
        prompts, replies = listed("prompts", prompts), listed("replies", replies)
        if len(prompts) != len(replies):
            raise ValueError(f"there are {len(prompts)} prompts and {len(replies)} replies")
        if not all(isinstance(reply, str) for reply in replies):
            raise ValueError("replies must each be a string")
        asked = self._text.prompts(prompts)
        said = [self._text.reply(*both) for both in zip(prompts, replies, strict=True)]
        self._fit(asked, lengths := [len(reply) for reply in said])
        return self._padded(prompts, said, max(lengths))

    def encode_pairs(self, pairs: Any) -> tuple[Responses, Responses]:
        """Winners and losers, from `load_preferences` or a list of (prompt, chosen, rejected).

        A chat model is asked each prompt as a user would ask it.
        """
        rows = [self._text.pair(*pair) for pair in triples("pairs", pairs)]
        prompts, chosen, rejected = zip(*rows, strict=True)
        return self.encode(prompts, chosen), self.encode(prompts, rejected)

    def decode(self, responses: Responses) -> list[str]:
        """Each prompt followed by its response, as text, without the end token."""
        return [
            self.tokenizer.decode(list(prompt + reply), skip_special_tokens=True)
            for prompt, reply in zip(*self._ids(responses), strict=True)
        ]

    def replies(self, responses: Responses) -> list[str]:
        """Each response alone, as text, without the end token."""
        return [
            self._text.after(prompt, reply[:-1] if reply[-1] in self._ends else reply)
            for prompt, reply in zip(*self._ids(responses), strict=True)
        ]

    def ended(self, responses: Responses) -> Mask:
        """Whether each response ended by itself, and was not cut off at `max_tokens`."""
        return np.isin([reply[-1] for reply in self._ids(responses)[1]], self._ends)

    def _settings(self) -> dict[str, Any]:
        return {
            "max_tokens": self._max_tokens,
            "temperature": self._temperature,
            "trained_blocks": self.trained_blocks,
            "max_grad_norm": self._clip,
        }

    def save(self, folder: str | Path) -> None:
        """Write the model and tokeniser to a new or empty folder, in Hugging Face's format.

        The model keeps its own generation settings. One more file holds the value head, the
        optimiser and the settings, for `load`.
        """
        state = {
            "settings": self._settings(),
            "value_head": self._value_head.state_dict(),
            "adam": self._optimiser.state_dict(),
        }
        _folders.write(Path(folder).expanduser(), self.model, self.tokenizer, state)

    @classmethod
    def load(cls, folder: str | Path, **settings: Any) -> Self:
        """The policy that `save` wrote, ready for its next step. `settings` replace the saved ones.

        With other `trained_blocks`, or from a folder that has only the model, the optimiser is new.
        """
        path = Path(folder).expanduser()
        model, state = _folders.read(path)
        policy = cls(model, AutoTokenizer.from_pretrained(path), **state["settings"] | settings)
        policy._take_up(state)
        return policy

    def _take_up(self, state: dict[str, Any]) -> None:
        if "adam" in state:
            self._value_head.load_state_dict(state["value_head"])
            if state["settings"]["trained_blocks"] == self.trained_blocks:
                self._optimiser.load_state_dict(state["adam"])

    def identity(self) -> object:
        """What must be the same of a reference, for a stopped run to go on."""
        weights = [*self.model.parameters(), *self._value_head.parameters()]
        return self._settings(), [weight.detach().flatten()[:64].tolist() for weight in weights]

    def restore(self, folder: Path) -> None:
        """Become the saved copy of this policy, and go on sharing the frozen weights."""
        model, state = _folders.read(folder)
        if "adam" not in state:
            raise ValueError(
                f"checkpoint: {folder} has lost its optimiser, so the run cannot go on"
            )
        saved = Blocks(model, self.trained_blocks)
        for place in range(saved.frozen, len(saved.all)):
            self._blocks.all[place].load_state_dict(saved.all[place].state_dict())
        self._take_up(state)
