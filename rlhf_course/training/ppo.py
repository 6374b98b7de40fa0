"""Proximal policy optimisation, from a rollout to a step."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ..core.advantages import gae, shaped_rewards, whiten
from ..core.clipping import _band, _blocked, _ratio, clipped_objective_and_grad
from ..core.inputs import Array, number, whole
from ..core.value import value_loss_and_grad
from ._checkpoints import Folder
from .loop import Batches, Log, P, Progress, Run, describe
from .policy import Prompt, ReadsText, Reward


def train_ppo(
    reference: P,
    reward: Reward | ReadsText,
    prompts: Sequence[Prompt],
    beta: float = 0.5,
    seed: int = 0,
    *,
    iterations: int | None = None,
    samples: int | None = None,
    prompts_per_batch: int | None = None,
    epochs: int = 2,
    lr: float | None = None,
    clip_eps: float = 0.2,
    lam: float = 0.95,
    value_coef: float = 0.1,
    entropy_coef: float = 0.0,
    shaped_rewards: Callable[..., Array] = shaped_rewards,
    gae: Callable[..., tuple[Array, Array]] = gae,
    whiten: Callable[..., Array] = whiten,
    clipped_objective_and_grad: Callable[..., tuple[float, Array]] = clipped_objective_and_grad,
    value_loss_and_grad: Callable[..., tuple[float, Array]] = value_loss_and_grad,
    held_out: Sequence[Prompt] | None = None,
    snapshots: Iterable[int] = (),
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
    checkpoint_every: int | None = None,
) -> Run[P]:
    """Train a copy of `reference` to raise the expected reward less `beta` times the KL.

    Each iteration draws `samples` responses to every prompt and takes `epochs` steps on them.
    With `prompts_per_batch`, each iteration uses only that many prompts, drawn afresh.
    A setting left as None takes a value that suits the model. `held_out` prompts are reported on
    in `run.held_out`, and never trained on.
    The five arguments named after the package's functions take your own versions. The entropy
    bonus is off by default, since it moves the optimum. `snapshots` lists the iterations after
    which to keep a copy of the policy; 0 is the start.
    """
    beta, lam, epochs = number("beta", beta), number("lam", lam, high=1), whole("epochs", epochs)
    value_coef = number("value_coef", value_coef)
    entropy_coef, clip_eps = number("entropy_coef", entropy_coef), _band(clip_eps)
    log = Log("ppo", reference, seed, iterations, lr, snapshots)
    batches = Batches(log, reward, prompts, samples, prompts_per_batch, held_out)
    own = {"beta": beta, "epochs": epochs, "clip_eps": clip_eps, "lam": lam}
    own |= {"value_coef": value_coef, "entropy_coef": entropy_coef}
    log.resume(checkpoint, checkpoint_every, own, batches)
    policy = log.policy

    with log:
        for rate in log.falling_rates(progress):
            # Sample once, and note what the policy that sampled thought of each token.
            rollout = batches.collect()
            mask, logp_old = rollout.mask, rollout.logp_old

            # The targets are worked out once, and stay fixed while the policy moves.
            rewards = shaped_rewards(rollout.scores, logp_old, rollout.logp_ref, mask, beta)
            advantages, returns = gae(rewards, rollout.values, mask, 1.0, lam)
            advantages = whiten(advantages, mask)
            d_entropy = entropy_coef * mask / mask.sum() if entropy_coef else None

            # Climb: clipped objective - value_coef * value loss + entropy_coef * entropy.
            for _ in range(epochs):
                logp, values, _entropy = policy.evaluate(rollout.responses)
                clipped, d_logp = clipped_objective_and_grad(
                    logp, logp_old, advantages, mask, clip_eps
                )
                value_loss, d_values = value_loss_and_grad(values, returns, mask)
                policy.backward(rollout.responses, d_logp, -value_coef * d_values, d_entropy)
                policy.step(rate)

            # The metrics describe the last epoch, as it stood before its step.
            ratio, variance = _ratio(logp[mask], logp_old[mask]), returns[mask].var()
            unexplained = (
                (returns - rollout.values)[mask].var() / variance if variance else math.nan
            )
            log.add(
                **describe(rollout),
                clipped_objective=clipped,
                value_loss=value_loss,
                explained_variance=float(1 - unexplained),
                clip_fraction=float(_blocked(ratio, advantages[mask], clip_eps).mean()),
                step_kl=float(np.mean(ratio - 1 - (logp - logp_old)[mask])),
            )
    return log.run()
