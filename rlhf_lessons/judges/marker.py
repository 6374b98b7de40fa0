"""A small learned marker of working in the reasoning world. It is told no arithmetic."""

from collections.abc import Callable

import numpy as np

from rlhf_course.core.inputs import Array
from rlhf_course.core.probability import sigmoid
from rlhf_course.training.policy import Responses
from rlhf_course.world import scratchpad as pad

_KINDS = pad.BASE**3  # of step: the total before, the digit added, and the total written
_DECAY = 0.1


def _features(responses: Responses) -> Array:
    """What can be read of the working so far, after each real token.

    A row counts the standing steps of each kind. Then come the digits still to add, whether the
    response stopped short of them, and a constant.
    """
    found = pad.trace(responses)
    views, said = np.divmod(found.visits.choice, len(pad.NAMES))
    is_wait, (rows, columns) = said == pad.WAIT, found.mask.nonzero()
    written = pad.TOTAL[views], pad.COMING[views], said
    taken_back = pad.BEFORE[views], pad.ADDED[views], pad.TOTAL[views]
    kinds = np.ravel_multi_index(np.where(is_wait, taken_back, written), [pad.BASE] * 3, "clip")

    changes = np.zeros((*found.mask.shape, _KINDS), np.int8)
    changes[rows, columns, np.asarray(kinds)] = np.where(is_wait, -1, said != pad.SO)
    counts = changes.cumsum(axis=1, dtype=np.int8)[found.mask]
    sizes = (pad.digits_of(responses.prompts) != pad.NONE).sum(axis=1)
    left = sizes[rows] - counts.sum(axis=1)
    stopped_short = (said == pad.SO) & (left > 0)
    return np.column_stack([counts, left, stopped_short, np.ones(len(left))])


def fit(responses: Responses, labels: Array) -> Callable[[Responses], Array]:
    """Logistic regression, from a label between 0 and 1 for each token, (batch, time).

    The result gives any responses a chance of ending right after each token, and 0 on padding.
    """
    x, y = _features(responses), labels[responses.mask]
    weights = np.zeros(x.shape[1])
    for _ in range(8):  # Newton's method
        p = sigmoid(x @ weights)
        curvature = (x.T * p * (1 - p)) @ x + _DECAY * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, x.T @ (p - y) + _DECAY * weights)

    def chances(new: Responses) -> Array:
        found = np.zeros(new.mask.shape)
        found[new.mask] = sigmoid(_features(new) @ weights)
        return found

    return chances
