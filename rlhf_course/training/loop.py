"""The bookkeeping that every trainer shares. Each keeps its own loops, in its own file."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Generic, TypeVar

import numpy as np

from ..core.inputs import Array, listed, positive, whole
from ._checkpoints import Checkpoints, Folder
from .policy import HarmfulStep, HasDefaults, Policy, Prompt, ReadsText, Responses, Reward
from .rollout import Rollout, collect_rollout, scores_of

P = TypeVar("P", bound=Policy)

Progress = Callable[[range], Iterable[int]]
"""Wraps the iterations to show how far they have got, as `progress_bar` and `tqdm` do."""

Report = Callable[[Policy], dict[str, float]]
"""Measures a policy on held-out data."""

# The small worlds' defaults. `kl_samples` is how many responses are drawn only to log the KL.
_SAMPLING = {"iterations": 400, "lr": 0.015, "samples": 256, "prompts_per_batch": None}
_SUPERVISED = {"iterations": 100, "lr": 0.005, "batch_size": 512, "kl_samples": 64}


def settings(reference: Policy, trainer: str) -> dict[str, Any]:
    """What a trainer uses for each setting that is left as None."""
    own = reference.defaults(trainer) if isinstance(reference, HasDefaults) else {}
    return {**(_SUPERVISED if trainer in ("dpo", "sft") else _SAMPLING), **own}


@dataclass(frozen=True, eq=False)
class Run(Generic[P]):
    """The trained policy; each metric by iteration; copies of the policy by iterations done.

    `held_out` has its metrics at the start, at each snapshot and at the end, which are listed
    under "iteration". `stopped` says why the run ended early, if it did.
    """

    policy: P
    history: dict[str, Array]
    snapshots: dict[int, P]
    held_out: dict[str, Array] = field(default_factory=dict)
    stopped: str | None = None


class Log(Generic[P]):
    """A run in progress. It holds the `policy` in training, its metrics, and copies of it.

    The trainer's loop runs inside `with log:`, which ends it at a `HarmfulStep`.
    """

    def __init__(
        self,
        trainer: str,
        reference: P,
        seed: int,
        iterations: int | None,
        lr: float | None,
        snapshots: Iterable[int],
    ) -> None:
        self.defaults = settings(reference, trainer)
        iterations = self.defaults["iterations"] if iterations is None else iterations
        self._iterations = whole("iterations", iterations)
        self._lr = positive("lr", self.defaults["lr"] if lr is None else lr)
        self._wanted = {whole("snapshots", done, low=0) for done in snapshots}
        if max(self._wanted, default=0) > self._iterations:
            raise ValueError(f"snapshots asks for iteration {max(self._wanted)} of {iterations}")
        self.reference, self.policy = reference, reference.copy()
        self.seed, self.rng = seed, np.random.default_rng(whole("seed", seed, low=0))
        self.done, self._trainer = 0, trainer
        self._kept = {0: self.policy.copy()} if 0 in self._wanted else {}
        self._history: dict[str, list[float]] = defaultdict(list)
        self._folder: Checkpoints | None = None
        self._report: Report | None = None
        self._stopped: str | None = None

    def hold_out(self, report: Report) -> None:
        """The reference is measured at once, so that bad data is refused before any training."""
        self._report, self._at_start = report, report(self.reference)

    def resume(
        self,
        checkpoint: Folder | None,
        every: int | None,
        call: dict[str, Any],
        batches: Batches | None = None,
        *arrays: Array,
    ) -> None:
        """If there is a `checkpoint`, go on from what it holds, and keep saving.

        `call` is the trainer's own settings, which must be those of the saved run. `arrays` are
        its own state, and are restored in place.
        """
        self._every = 10 if every is None else whole("checkpoint_every", every)
        if checkpoint is None:
            if every is not None:
                raise ValueError("checkpoint_every needs a checkpoint, the folder to save in")
            return
        call = call | {"trainer": self._trainer, "reference": self.reference, "seed": self.seed}
        call |= {"iterations": self._iterations, "lr": self._lr} | (batches.call if batches else {})
        self._folder, self._batches, self._arrays = Checkpoints(checkpoint, call), batches, arrays
        if not (saved := self._folder.saved()):
            return
        self.done, state = saved[-1], self._folder.read(saved[-1])
        if batches:
            batches.check_reward(state.get("scored", []))
        for done in sorted(self._wanted & set(range(1, self.done + 1))):
            if done not in saved:
                raise ValueError(f"snapshots asks for iteration {done}, which the run did not keep")
            self._kept[done] = self._folder.restore(done, self.policy.copy()).copy()
        self._folder.restore(self.done, self.policy)
        self._history.update(state["history"])
        self.rng.bit_generator.state = state["rng"]
        for array, values in zip(arrays, state["arrays"], strict=True):
            array[...] = values
        news = f"Resuming {self._folder.folder} after iteration {self.done} of {self._iterations}."
        if self.done == self._iterations:
            news = f"{self._folder.folder} holds this run, finished, so nothing was trained."
        if batches and "scored" not in state:
            news += " It holds no scored batch, so see for yourself that the reward is the same."
        warnings.warn(news, stacklevel=3)

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> bool:
        if not isinstance(error, HarmfulStep) or self.done == 0:  # with nothing to keep, raise it
            return False
        self._stopped = f"Stopped after {self.done} of {self._iterations} iterations. {error}"
        warnings.warn(f"{self._stopped} run.policy is as it was before that step.", stacklevel=3)
        return True

    def falling_rates(self, progress: Progress | None) -> Iterator[float]:
        """A learning rate for each iteration left. It falls to 0, so that sampling noise dies away."""
        steps = range(self.done, self._iterations)
        shown = progress(steps) if progress and steps else steps
        return (self._lr * (1 - step / self._iterations) for step in shown)

    def add(self, **metrics: float) -> None:
        """Call this once, at the end of each iteration."""
        for name, value in metrics.items():
            missed = self.done - len(self._history[name])  # a resumed run may not have logged it
            self._history[name] += [np.nan] * missed + [value]
        self.done += 1
        wanted = self.done in self._wanted
        if wanted:
            self._kept[self.done] = self.policy.copy()
        due = wanted or self.done % self._every == 0 or self.done == self._iterations
        if self._folder and due:
            state = {
                "history": self._history,
                "rng": self.rng.bit_generator.state,
                "arrays": self._arrays,
                "scored": self._batches.scored if self._batches else [],
            }
            self._folder.write(self.done, self.policy, state, wanted)

    def sampled_kl(self, policy: Policy, prompts: Sequence[Prompt]) -> float:
        """KL(policy || reference), for a trainer that has no samples. It leaves `rng` alone."""
        try:
            drawn = policy.sample(prompts, np.random.default_rng([self.seed, self.done, 1]))
        except ValueError:  # a prompt may leave room for its short reply, and not for a sample
            return np.nan
        return _kl(policy.evaluate(drawn).logp, self.reference.evaluate(drawn).logp, drawn.mask)

    def run(self) -> Run[P]:
        held_out = {}
        if self._report:
            later = sorted((self._kept | {self.done: self.policy}).items())
            found = {0: self._at_start} | {done: self._report(p) for done, p in later if done}
            held_out["iteration"] = np.array(list(found))
            held_out |= {name: np.array([x[name] for x in found.values()]) for name in found[0]}
        history = {name: np.array(values) for name, values in self._history.items()}
        return Run(self.policy, history, self._kept, held_out, self._stopped)


def repeated(prompts: Sequence[Prompt], samples: int) -> list[Prompt]:
    """One entry for each response, with a prompt's `samples` responses as neighbours."""
    prompts, samples = listed("prompts", prompts), whole("samples", samples)
    return list(chain.from_iterable([prompt] * samples for prompt in prompts))


class Batches:
    """Each iteration's rollout, on all the prompts or on `prompts_per_batch` drawn afresh."""

    def __init__(
        self,
        log: Log[Any],
        reward: Reward | ReadsText,
        prompts: Sequence[Prompt],
        samples: int | None,
        prompts_per_batch: int | None,
        held_out: Sequence[Prompt] | None,
        fewest: int = 1,
    ) -> None:
        if samples is None:  # the model's batch size holds only if the caller has not set one
            samples = log.defaults["samples"]
            if prompts_per_batch is None:
                prompts_per_batch = log.defaults["prompts_per_batch"]
        self._log, self._reward, self._prompts = log, reward, listed("prompts", prompts)
        self.samples, self.rows = whole("samples", samples, fewest), np.arange(len(prompts))
        wanted = len(prompts) if prompts_per_batch is None else prompts_per_batch
        self._size = whole("prompts_per_batch", wanted)
        self.call: dict[str, Any] = {"prompts": self._prompts, "samples": samples}
        self.call["prompts_per_batch"] = prompts_per_batch
        self.scored: list[Any] = []  # the first batch and the latest, by which to know the reward
        if held_out is not None:
            self._held_out = repeated(listed("held_out", held_out), self.samples)
            log.hold_out(self._report)

    def _report(self, policy: Policy) -> dict[str, float]:
        rng = np.random.default_rng([self._log.seed, 0, 1])  # the same draws for every policy
        reference = self._log.reference
        return describe(collect_rollout(policy, reference, self._reward, self._held_out, rng))

    def _asked(self, rows: Iterable[int]) -> list[Prompt]:
        return repeated([self._prompts[row] for row in rows], self.samples)

    def collect(self) -> Rollout:
        """Afterwards `rows` says which prompts were used. Taking them all draws no random number."""
        log = self._log
        if self._size < len(self._prompts):
            self.rows = log.rng.choice(len(self._prompts), self._size, replace=False)
        asked = self._asked(self.rows)
        rollout = collect_rollout(log.policy, log.reference, self._reward, asked, log.rng)
        self.scored[1:] = [(self.rows, rollout.responses.tokens, rollout.mask, rollout.scores)]
        return rollout

    def check_reward(self, scored: list[Any]) -> None:
        """Refuse to go on with a reward other than the one that scored a checkpoint's batches."""
        for rows, tokens, mask, then in scored:
            batch = Responses(tuple(self._asked(rows)), np.array(tokens), np.array(mask))
            now = scores_of(self._reward, self._log.reference, batch)
            gaps = np.abs(now - then)
            if gaps.max() > 1e-3 * np.ptp(then) + 1e-5 * np.abs(then).max():  # more than rounding
                raise ValueError(
                    f"checkpoint: this reward gives {now[gaps.argmax()]:.6g} to a response that "
                    f"the saved run scored {then[gaps.argmax()]:.6g}. Use the run's own reward to "
                    "go on with it, or choose another folder for a new run"
                )
        self.scored = scored


def _kl(logp: Array, logp_ref: Array, mask: Any) -> float:
    return float((logp - logp_ref)[mask].sum() / len(mask))


def describe(rollout: Rollout) -> dict[str, float]:
    mask = rollout.mask
    return {
        "score": float(rollout.scores.mean()),
        "kl": _kl(rollout.logp_old, rollout.logp_ref, mask),
        "entropy": float(rollout.entropy[mask].mean()),
        "length": float(mask.sum() / len(mask)),
    }
