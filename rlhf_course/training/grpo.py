"""Group relative policy optimisation: PPO's clip, with a group of samples in place of a critic."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

import numpy as np

from ..core import groups as core
from ..core.clipping import _band, _ratio, clipped_objective_and_grad
from ..core.inputs import Array, number, whole
from ._checkpoints import Folder
from .loop import Batches, Log, P, Progress, Run, describe
from .policy import Prompt, ReadsText, Reward
from .reinforce import penalised_scores


def train_grpo(
    reference: P,
    reward: Reward | ReadsText,
    prompts: Sequence[Prompt],
    beta: float = 0.5,
    seed: int = 0,
    *,
    iterations: int | None = None,
    samples: int | None = None,
    prompts_per_batch: int | None = None,
    epochs: int = 1,
    lr: float | None = None,
    clip_eps: float = 0.2,
    kl_in: Literal["loss", "reward"] = "loss",
    divide_by_spread: bool = True,
    average_per_response: bool = True,
    group_advantages: Callable[[Array], Array] = core.group_advantages,
    held_out: Sequence[Prompt] | None = None,
    snapshots: Iterable[int] = (),
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
    checkpoint_every: int | None = None,
) -> Run[P]:
    """Train a copy of `reference` by GRPO, by default as Shao et al. (2024) published it.

    The `samples` responses to one entry of `prompts` are a group. Repeat a prompt for more groups.
    With `kl_in="loss"` each token's k3 is differentiated, and the policy settles away from the
    optimum of `train_ppo`'s objective, at a point that the other two switches move as well.
    With `kl_in="reward"` it settles at that optimum, as the learning rate falls.
    `group_advantages` takes your own version, which then decides whether to divide by the spread.
    The other arguments are as for `train_ppo`.
    """
    beta = number("beta", beta)
    epochs, clip_eps = whole("epochs", epochs), _band(clip_eps)
    if kl_in not in ("loss", "reward"):
        raise ValueError(f'kl_in must be "loss" or "reward"; got {kl_in!r}')
    if not divide_by_spread and group_advantages is not core.group_advantages:
        raise ValueError(
            "divide_by_spread=False would replace your group_advantages. Give only one of them"
        )
    reward_beta, loss_beta = (beta, 0.0) if kl_in == "reward" else (0.0, beta)
    log = Log("grpo", reference, seed, iterations, lr, snapshots)
    batches = Batches(log, reward, prompts, samples, prompts_per_batch, held_out, fewest=2)
    own: dict[str, object] = {"beta": beta, "epochs": epochs, "clip_eps": clip_eps, "kl_in": kl_in}
    own |= {"divide_by_spread": divide_by_spread, "average_per_response": average_per_response}
    log.resume(checkpoint, checkpoint_every, own, batches)
    policy, samples = log.policy, batches.samples

    with log:
        for rate in log.falling_rates(progress):
            rollout = batches.collect()
            mask, logp_old = rollout.mask, rollout.logp_old
            groups = penalised_scores(rollout, reward_beta).reshape(-1, samples)
            centred = groups - groups.mean(axis=1, keepdims=True)
            shared = np.reshape(group_advantages(groups) if divide_by_spread else centred, (-1, 1))

            # Each token's weight in the objective: a mean within its response, or a plain sum.
            weights = (
                mask / len(mask) / (mask.sum(axis=1, keepdims=True) if average_per_response else 1)
            )
            # The clipped objective divides by mask.sum().
            advantages = shared * weights * mask.sum()

            for _ in range(epochs):
                logp = policy.evaluate(rollout.responses).logp
                d_logp = clipped_objective_and_grad(logp, logp_old, advantages, mask, clip_eps)[1]
                d_k3 = 1 - _ratio(rollout.logp_ref, logp)
                policy.backward(rollout.responses, d_logp - loss_beta * weights * d_k3)
                policy.step(rate)

            ties = np.ptp(rollout.scores.reshape(-1, samples), axis=1) == 0
            log.add(**describe(rollout), tied_groups=float(ties.mean()))
    return log.run()
