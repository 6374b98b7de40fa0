"""Try a learner's invariant on a part of lesson 09's trainer."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from rlhf_course.notebook.checking.rules import Broken

from .clinic import sealed
from .invariants import Patch

Invariant = Callable[[Patch], Any]

_ROUNDING = 2.0**-48  # a few units in a float's last place


def _nudged(value: Any, size: float) -> Any:
    if isinstance(value, tuple):
        return tuple(_nudged(member, size) for member in value)
    is_float = isinstance(value, np.ndarray | float) and np.asarray(value).dtype.kind == "f"
    return value * (1 + size) if is_float else value


def _rounding_otherwise(sound: Patch) -> Patch:
    """A part that is as sound, but whose arithmetic rounds another way.

    Nudging the inputs too disturbs a 0 that comes of cancellation, and leaves one that comes of
    multiplying by 0, on which a test may rely.
    """
    names = inspect.signature(sound).parameters

    def part(*arguments: Any) -> Any:
        nudged = (
            value if name == "mask" else _nudged(value, place * _ROUNDING)
            for place, (name, value) in enumerate(zip(names, arguments, strict=True), 1)
        )
        return _nudged(sound(*nudged), 4 * _ROUNDING)

    return part


def _reply(invariant: Invariant, part: Patch) -> Any:
    """What the invariant returns, or the assertion that it fails."""
    try:
        return invariant(part)
    except AssertionError as failure:
        return failure


def passes(invariant: Invariant, sound: Patch, faulty: Patch, *, on_sound: bool) -> Any:
    """The invariant's verdict on one of the two versions. It may return it, or use `assert`."""
    reply = _reply(invariant, sealed(sound, sound if on_sound else faulty))
    if isinstance(reply, AssertionError):
        return False
    if reply is None:
        if not isinstance(_reply(invariant, sealed(sound, faulty)), AssertionError):
            raise Broken(
                "a test returns its verdict, or asserts it",
                "Yours returned nothing, and no assertion failed on the faulty version. Does it "
                "reach a `return`? If it uses `assert`, try an input on which the bug shows.",
            )
        reply = True
    if on_sound and np.all(reply):
        again = _reply(invariant, sealed(sound, _rounding_otherwise(sound)))
        if isinstance(again, AssertionError) or not (again is None or np.all(again)):
            raise Broken(
                "a test allows for rounding",
                "Yours fails a sound version whose results differ in the 14th digit, as they may "
                "on another computer. Compare floats with `np.allclose`, and not with `==`.",
            )
    return reply
