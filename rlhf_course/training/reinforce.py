"""REINFORCE: one step on each batch, against a running average of past returns."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..core.inputs import Array, number
from ._checkpoints import Folder
from .loop import Batches, Log, P, Progress, Run, describe
from .policy import Policy, Prompt, ReadsText, Reward
from .rollout import Rollout


def penalised_scores(rollout: Rollout, beta: float) -> Array:
    """Each response's score, less `beta` times its log ratio to the reference."""
    log_ratios = np.where(rollout.mask, rollout.logp_old - rollout.logp_ref, 0.0).sum(axis=1)
    result: Array = rollout.scores - beta * log_ratios
    return result


def reinforce_step(policy: Policy, rollout: Rollout, advantages: Array, lr: float) -> None:
    """Climb the mean over responses of advantage times log-probability."""
    policy.backward(rollout.responses, advantages.reshape(-1, 1) * rollout.mask / advantages.size)
    policy.step(lr)


def train_reinforce(
    reference: P,
    reward: Reward | ReadsText,
    prompts: Sequence[Prompt],
    beta: float = 0.5,
    seed: int = 0,
    *,
    iterations: int | None = None,
    samples: int | None = None,
    prompts_per_batch: int | None = None,
    lr: float | None = None,
    held_out: Sequence[Prompt] | None = None,
    snapshots: Iterable[int] = (),
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
    checkpoint_every: int | None = None,
) -> Run[P]:
    """Train a copy of `reference` on the same objective as `train_ppo`, with no critic or clip.

    Each prompt's baseline comes from earlier batches alone, so one sample a prompt is enough.
    The other arguments are as for `train_ppo`.
    """
    beta = number("beta", beta)
    log = Log("reinforce", reference, seed, iterations, lr, snapshots)
    batches = Batches(log, reward, prompts, samples, prompts_per_batch, held_out)
    baselines = np.zeros((len(prompts), 1))
    log.resume(checkpoint, checkpoint_every, {"beta": beta}, batches, baselines)
    policy, samples = log.policy, batches.samples

    with log:
        for rate in log.falling_rates(progress):
            rollout = batches.collect()
            rows = batches.rows
            advantages = penalised_scores(rollout, beta).reshape(-1, samples) - baselines[rows]
            reinforce_step(policy, rollout, advantages, rate)
            baselines[rows] += 0.2 * advantages.mean(axis=1, keepdims=True)
            log.add(**describe(rollout))
    return log.run()
