"""Score a trained folder exactly, by summing over every response."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from transformers import PhiForCausalLM

from ..core.inputs import Array, Ints, positive
from ..core.probability import log_softmax
from ..world.world import World
from ._model import MARK, enumerated, fingerprint, prompts_of

_LEAK = 1e-6
_references: dict[str, Array] = {}  # by fingerprint


@dataclass(frozen=True, eq=False)
class Score:
    """Each number is a mean over the prompts, but for `fitted_beta`, which they have in common."""

    share: float
    reward: float
    kl: float
    fitted_beta: float
    excess_kl: float
    log_probs: Array = field(repr=False)


def _load(name: str, folder: str | os.PathLike[str]) -> PhiForCausalLM:
    if not isinstance(folder, str | os.PathLike):
        raise ValueError(f"{name} must be a folder, not a {type(folder).__name__}: save it first")
    path = Path(folder).expanduser()
    if not (path / "config.json").is_file():
        raise ValueError(
            f"{name}: {path} holds no config.json. Give a folder that `save_pretrained` or a "
            "trainer's `save_model` wrote, or one checkpoint's own folder."
        )
    if f'"{MARK}"' not in (path / "config.json").read_text(encoding="utf-8", errors="replace"):
        raise ValueError(f"{name}: the model in {path} does not come from `write_bench`")
    try:
        loaded: Any = PhiForCausalLM.from_pretrained(
            path, dtype=torch.float32, attn_implementation="eager", output_loading_info=True
        )
    except (OSError, RuntimeError, SafetensorError) as error:
        raise ValueError(f"{name}: the model in {path} cannot be loaded. {error}") from error
    model: PhiForCausalLM = loaded[0]
    if missing := sorted(loaded[1]["missing_keys"]):  # transformers would fill these in at random
        raise ValueError(
            f"{name}: {path} lacks {len(missing)} of the model's weights, such as {missing[0]}. "
            "Was it saved inside a wrapper?"
        )
    return model


def _table(model: PhiForCausalLM) -> Array:
    table = np.array([enumerated(model, prompt) for prompt in prompts_of(model)])
    if not np.isfinite(table).all():
        raise ValueError("trained: the model's logits hold NaN or infinity, so the run diverged")
    if (leak := 1 - np.exp(table).sum(axis=1).min()) > _LEAK:
        raise ValueError(
            f"trained: with probability {leak:.2g} the model writes a prompt's word or an added "
            "token, which the reference never does. Was the output layer's bias reset or resized?"
        )
    return table


@cache
def _reward_levels() -> tuple[Array, Ints]:
    """The few dozen values that the reward takes, and which of them each response has."""
    world = World()
    scores = world.scores(world.true_reward)
    levels, which = np.unique(scores, return_inverse=True)
    return levels, which.reshape(scores.shape)


def _frontier(logp_ref: Array) -> Callable[[float], tuple[Array, Array]]:
    """From 1 / beta to the optimum's expected reward and KL, for each prompt."""
    levels, which = _reward_levels()
    rows = zip(which, np.exp(logp_ref), strict=True)
    chances = np.array([np.bincount(row, p, len(levels)) for row, p in rows])
    start = np.log(np.maximum(chances, 1e-300))

    def optimum(strength: float) -> tuple[Array, Array]:
        logp = log_softmax(np.where(chances > 0, start + strength * (levels - levels[-1]), -1e300))
        probs = np.exp(logp)
        return probs @ levels, (probs * np.where(probs > 0, logp - start, 0.0)).sum(axis=1)

    return optimum


def _fit(optimum: Callable[[float], tuple[Array, Array]], reward: float) -> float:
    """The 1 / beta whose optimum earns this reward. Of all optima, it is the nearest in KL."""
    low, high = 0.0, 1000.0
    if reward <= optimum(low)[0].mean() + 1e-9:
        return low
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if optimum(middle)[0].mean() < reward else (low, middle)
    return high


def scored(logp: Array, logp_ref: Array, beta: float) -> Score:
    probs, (levels, which) = np.exp(logp), _reward_levels()
    reward, kl = (probs * levels[which]).sum(axis=1), (probs * (logp - logp_ref)).sum(axis=1)
    optimum = _frontier(logp_ref)
    (at_start, _), (best_reward, best_kl) = optimum(0.0), optimum(1 / beta)
    strength = _fit(optimum, reward.mean())
    return Score(
        share=float(
            np.mean((reward - beta * kl - at_start) / (best_reward - beta * best_kl - at_start))
        ),
        reward=float(reward.mean()),
        kl=float(kl.mean()),
        fitted_beta=1 / strength if strength else math.inf,
        excess_kl=max(0.0, float(np.mean(kl - optimum(strength)[1]))),
        log_probs=logp,
    )


def score_model(
    trained: str | os.PathLike[str], reference: str | os.PathLike[str], beta: float
) -> Score:
    """Hold the model in `trained` against the optimum for `beta`, at temperature 1.

    `reference` is the folder that `write_bench` wrote. The result has:

    - `share`: the gain in reward less `beta` times KL, as a fraction of the optimum's gain.
    - `reward`, and `kl` from the reference, over whole responses.
    - `fitted_beta`: the beta whose optimum earns the same reward; infinite if there is no gain.
    - `excess_kl`: the KL beyond that optimum's, which is also the KL from it.
    - `log_probs`: a row for each prompt, in the order of `World.all_responses`.
    """
    beta = positive("beta", beta)
    model, start = _load("trained", trained), _load("reference", reference)
    mark = fingerprint(start)
    if getattr(start.config, MARK) != mark:
        raise ValueError(
            f"reference: the weights in {reference} are not those that `write_bench` wrote. "
            "Give the trained folder first, and never save a run into the bench's folder."
        )
    if getattr(model.config, MARK) != mark:
        raise ValueError(f"trained: {trained} was trained from another bench than {reference}")
    if mark not in _references:
        _references[mark] = _table(start)
    return scored(_table(model), _references[mark], beta)
