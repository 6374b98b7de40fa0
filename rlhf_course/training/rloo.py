"""REINFORCE leave-one-out: each response's baseline is the mean of the rest of its group."""

from collections.abc import Iterable, Sequence

from ..core.inputs import number
from ._checkpoints import Folder
from .loop import Batches, Log, P, Progress, Run, describe
from .policy import Prompt, ReadsText, Reward
from .reinforce import penalised_scores, reinforce_step


def train_rloo(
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

    The `samples` responses to one entry of `prompts` are a group. Repeat a prompt for more groups.
    The other arguments are as for `train_ppo`.
    """
    beta = number("beta", beta)
    log = Log("rloo", reference, seed, iterations, lr, snapshots)
    batches = Batches(log, reward, prompts, samples, prompts_per_batch, held_out, fewest=2)
    log.resume(checkpoint, checkpoint_every, {"beta": beta}, batches)
    policy, samples = log.policy, batches.samples

    with log:
        for rate in log.falling_rates(progress):
            rollout = batches.collect()
            groups = penalised_scores(rollout, beta).reshape(-1, samples)
            others = (groups.sum(axis=1, keepdims=True) - groups) / (samples - 1)
            reinforce_step(policy, rollout, groups - others, rate)
            log.add(**describe(rollout))
    return log.run()
