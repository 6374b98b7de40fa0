"""The helper package behind the lessons. `__all__` is its public interface."""

import importlib
from typing import TYPE_CHECKING, Any

from .core.advantages import gae, shaped_rewards, whiten
from .core.bradley_terry import bradley_terry_loss_and_grad, train_reward_model
from .core.clipping import clipped_objective_and_grad, ppo_clipped_objective_and_grad
from .core.dpo import dpo_loss_and_grad
from .core.entropy import categorical_entropy
from .core.gradient_check import numerical_gradient
from .core.groups import group_advantages
from .core.kl import categorical_kl, kl_estimate, rlhf_objective
from .core.probability import log_softmax, sampling_probs, sigmoid, softmax
from .core.toy import toy_ppo_run
from .core.value import value_loss_and_grad
from .training.dpo import train_dpo
from .training.grpo import train_grpo
from .training.policy import Policy, Responses
from .training.ppo import train_ppo
from .training.reinforce import train_reinforce
from .training.rloo import train_rloo
from .training.rollout import Rollout, collect_rollout
from .training.sft import train_sft
from .world.raters import Rater
from .world.world import World

if TYPE_CHECKING:
    from .data.ballots import Ballot
    from .data.preferences import load_preferences
    from .notebook.checking.feedback import check, hint, use
    from .notebook.checking.predictions import predicted
    from .notebook.checking.quizzing import quiz
    from .notebook.display.voting import vote
    from .notebook.display.widgets import explore, progress_bar
    from .notebook.my_functions import mine
    from .notebook.reading.reuse import reuse

# These bring matplotlib, Jupyter, the exercises or file readers, so they are imported on first use.
_LAZY = {
    "check": ".notebook.checking.feedback",
    "hint": ".notebook.checking.feedback",
    "use": ".notebook.checking.feedback",
    "mine": ".notebook.my_functions",
    "predicted": ".notebook.checking.predictions",
    "quiz": ".notebook.checking.quizzing",
    "reuse": ".notebook.reading.reuse",
    "explore": ".notebook.display.widgets",
    "progress_bar": ".notebook.display.widgets",
    "vote": ".notebook.display.voting",
    "Ballot": ".data.ballots",
    "load_preferences": ".data.preferences",
}

__all__ = [
    "Ballot",
    "Policy",
    "Rater",
    "Responses",
    "Rollout",
    "World",
    "bradley_terry_loss_and_grad",
    "categorical_entropy",
    "categorical_kl",
    "check",
    "clipped_objective_and_grad",
    "collect_rollout",
    "dpo_loss_and_grad",
    "explore",
    "gae",
    "group_advantages",
    "hint",
    "kl_estimate",
    "load_preferences",
    "log_softmax",
    "mine",
    "numerical_gradient",
    "ppo_clipped_objective_and_grad",
    "predicted",
    "progress_bar",
    "quiz",
    "reuse",
    "rlhf_objective",
    "sampling_probs",
    "shaped_rewards",
    "sigmoid",
    "softmax",
    "toy_ppo_run",
    "train_dpo",
    "train_grpo",
    "train_ppo",
    "train_reinforce",
    "train_reward_model",
    "train_rloo",
    "train_sft",
    "use",
    "value_loss_and_grad",
    "vote",
    "whiten",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
