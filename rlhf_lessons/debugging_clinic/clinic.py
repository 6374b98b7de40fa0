"""The parts of lesson 09's trainer, sound and faulty. Reading this file spoils that lesson."""

import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import faults, solutions

# Run n replaces the nth part: its name, the sound version and the faulty one.
_RUNS: tuple[tuple[str, Callable[..., Any], Callable[..., Any]], ...] = (
    ("models", solutions.models, faults.patch_1),
    ("combine", solutions.combine, faults.patch_2),
    ("rewards", solutions.rewards, faults.patch_3),
    ("sample", solutions.sample, faults.patch_4),
    ("advantages", solutions.advantages, faults.patch_5),
    ("reward_loss", solutions.reward_loss, faults.patch_6),
    ("mask", solutions.mask, faults.patch_7),
    ("objective", solutions.objective, faults.patch_8),
)


def sealed(sound: Callable[..., Any], inside: Callable[..., Any]) -> Callable[..., Any]:
    """Only its results say which version is inside: not its name, its help or a traceback."""
    names = inspect.signature(sound).parameters
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([inspect.Parameter(name, kind) for name in names])

    def part(*arguments: Any, **keywords: Any) -> Any:
        try:
            given = signature.bind(*arguments, **keywords).arguments
            return inside(*(np.array(x) if _is_list(name, x) else x for name, x in given.items()))
        except (TypeError, ValueError, IndexError, AttributeError) as error:
            reason = f"{sound.__name__}{signature} cannot take these arguments: {error}"
        raise ValueError(f"{reason}\n{sound.__doc__}")

    part.__name__ = part.__qualname__ = sound.__name__
    part.__doc__, vars(part)["__signature__"] = sound.__doc__, signature
    return part


def _is_list(name: str, value: Any) -> bool:
    """A probe may give lists for arrays. The sound parts take them, so the faulty ones must."""
    return name != "prompts" and isinstance(value, list | tuple)


def parts(run: int = 0, patch: Callable[..., Any] | None = None) -> SimpleNamespace:
    """The trainer's eight parts, as black boxes. In run 0 all are sound. In runs 1 to 8 one of them
    is that run's patch: as it was found, or your own if you give it."""
    if isinstance(run, bool) or run not in range(len(_RUNS) + 1):
        raise ValueError(f"run must be a whole number from 0 to {len(_RUNS)}; got {run!r}")
    if patch is not None and not (run and callable(patch)):
        raise ValueError("patch must be a function, for one of the runs from 1 on")
    chosen = {name: sealed(sound, sound) for name, sound, _ in _RUNS}
    if run:
        name, sound, faulty = _RUNS[int(run) - 1]
        chosen[name] = patch or sealed(sound, faulty)
    return SimpleNamespace(**chosen)
