_BOTH = """
def both_ways(x_first, y_first):
    return tuple(np.linalg.solve([[1, 1], [-1, 1]], np.array([x_first, y_first])))
"""

_PREFIXES = """
def prefixes(mask):
    found = [(i, t) for i, row in enumerate(mask) for t in range(row.sum())]
    kept = [[column <= t for column in range(mask.shape[1])] for _, t in found]
    return np.array([i for i, _ in found]), np.array(kept)
"""

_VOTE = """
def weighted_vote(answers, weights):
    return np.array([max(sorted(a), key=lambda x: w[a == x].sum()) for a, w in zip(answers, weights)])
"""

_GAINS = """
def step_gains(chances, mask):
    gains = chances.copy()
    gains[:, 1:] -= chances[:, :-1]
    return gains * mask
"""

RIGHT = {"both-ways": _BOTH, "prefixes": _PREFIXES, "weighted-vote": _VOTE, "step-gains": _GAINS}

WRONG = {
    "both-ways": [
        (_BOTH.replace("[[1, 1], [-1, 1]]", "[[1, 1], [1, -1]]"), "averaging"),
        (_BOTH.replace("[[1, 1], [-1, 1]]", "[[-1, 1], [1, 1]]"), "for y"),
    ],
    "prefixes": [
        (_PREFIXES.replace("<=", "<"), "just before"),
        (_PREFIXES.replace("row.sum()", "len(row)"), "padding"),
    ],
    "weighted-vote": [
        (_VOTE.replace(".sum()", ".mean()"), "averaging"),
        (_VOTE.replace(".sum()", ".size"), "plain majority"),
    ],
    "step-gains": [
        (_GAINS.replace(" * mask", ""), "padding"),
        (_GAINS.replace("gains * mask", "gains.clip(0) * mask"), "ignoring falls"),
    ],
}

EQUIVALENT = {
    "prefixes": {"mask.shape -> np.ones_like(mask).shape": "the shape is the same"},
    "weighted-vote": {"strict=True -> strict=False": "the two have as many rows"},
}
