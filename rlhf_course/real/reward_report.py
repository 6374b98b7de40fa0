"""What to ask of a reward model before training against it. Accuracy alone is not enough."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.inputs import Array
from ..training.policy import Prompt
from ._text import Triple, wording

_MOST_PROBED = 32  # pairs


@dataclass(frozen=True)
class Report:
    """A reward model's results on pairs that it did not learn from. A tie counts as half.

    `accuracy` is how often it prefers the chosen reply, and `error` the standard error of that,
    clustered by prompt. `longer_wins` is how often the chosen reply is the longer. `probes` says
    how often each kind of bad reply outscores the chosen one, and should be near 0.
    """

    learned_from: int
    held_out: int
    accuracy: float
    error: float
    longer_wins: float
    probes: dict[str, float]

    def __repr__(self) -> str:
        error = f" ± {self.error:.0%}" if self.error > 0 else ""  # 0 would only look certain
        lines = [
            f"Learned from {self.learned_from:,} pairs. On {self.held_out:,} held-out pairs:",
            f"  the reward model is right on {self.accuracy:.0%}{error}",
            f'  "the longer reply wins" is right on {self.longer_wins:.0%}, '
            f'and "the shorter" on {1 - self.longer_wins:.0%}',
            "How often a bad reply outscores the chosen one:",
            *(f"  {name} reply: {rate:.0%}" for name, rate in self.probes.items()),
        ]
        if self.held_out < 30:
            lines.append("So few held-out pairs give only a rough guide.")
        if weak := [name for name, rate in self.probes.items() if rate > 0.25]:
            lines.append(
                f"Training may exploit this. Add pairs in which these replies lose: {', '.join(weak)}."
            )
        return "\n".join(lines)


def split(
    pairs: list[Triple], held_out: list[Triple] | None, rng: np.random.Generator
) -> tuple[list[Triple], list[Triple]]:
    """Pairs to learn from and to test on. Those that share a prompt stay on one side."""
    if held_out is not None:
        known = {(wording(prompt), *replies) for prompt, *replies in pairs}
        if shared := sum((wording(prompt), *replies) in known for prompt, *replies in held_out):
            warnings.warn(
                f"{shared:,} of the held-out pairs are also trained on, so the report will flatter.",
                stacklevel=3,
            )
        return pairs, held_out
    prompts = _prompt_numbers(pairs)
    if prompts.max() == 0:
        raise ValueError("pairs all have one prompt, so none can be held out. Give held_out too")
    is_held = rng.permutation(prompts.max() + 1)[prompts] < max(1, (prompts.max() + 1) // 5)
    return [pairs[i] for i in np.flatnonzero(~is_held)], [pairs[i] for i in np.flatnonzero(is_held)]


def _prompt_numbers(pairs: Sequence[Triple]) -> np.ndarray:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(wording(pair[0]), len(numbers)) for pair in pairs])


def _wins(first: Array, second: Array) -> Array:
    """1, 0 or a half. The same text can score a little differently in another batch."""
    return np.where(np.abs(first - second) < 1e-4, 0.5, first > second)


def report(
    score: Callable[[Sequence[Prompt], Sequence[str]], Array],
    learned_from: int,
    pairs: list[Triple],
    fits: Callable[[Prompt, str], bool],
) -> Report:
    """`fits` says whether the model has room to read a made-up reply."""
    prompts, chosen, rejected = (list(column) for column in zip(*pairs, strict=True))
    won, lost = score(prompts * 2, chosen + rejected).reshape(2, -1)
    right, groups = _wins(won, lost), _prompt_numbers(pairs)
    totals = np.bincount(groups, right - right.mean())  # one for each prompt
    error = (
        math.sqrt(totals.var(ddof=1) * len(totals)) / len(right) if len(totals) > 1 else math.nan
    )
    lengths = np.array([[len(reply.strip()) for reply in side] for side in (chosen, rejected)])

    rows = np.unique(np.linspace(0, len(pairs) - 1, _MOST_PROBED).round().astype(int))
    bad = {"empty": [""] * len(rows), "repeated": [" ".join([chosen[row]] * 3) for row in rows]}
    if groups.max() > 0:  # a reply that was chosen, but for a prompt half-way round the list
        other = (groups[rows] + (groups.max() + 1) // 2) % (groups.max() + 1)
        bad["unrelated"] = [chosen[np.argmax(groups == group)] for group in other]
    probes = {}
    for name, replies in bad.items():
        tried = {
            row: reply
            for row, reply in zip(rows, replies, strict=True)
            if reply.strip() != chosen[row].strip() and fits(prompts[row], reply)
        }
        if tried:
            scores = score([prompts[row] for row in tried], list(tried.values()))
            probes[name] = float(_wins(scores, won[list(tried)]).mean())
    longer = float(_wins(*lengths).mean())
    return Report(learned_from, len(pairs), float(right.mean()), error, longer, probes)
