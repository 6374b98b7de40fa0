RIGHT = {
    "chain-accuracy": """
def chance_right(slip, digits):
    move = np.full((5, 5), slip / 4)
    np.fill_diagonal(move, 1 - slip)
    return np.linalg.matrix_power(move, digits)[0, 0]
""",
    "price-of-checking": "checking = [0.018, 2.636]",
    "pass-at-k": """
def pass_at_k(n, c, k):
    passed = 0
    for i in range(k):
        passed += (1 - passed) * min(1, c / (n - i))
    return passed
""",
    "penalty-in-a-group": "longest = (-0.04, -1.633, -1.633)",
    "token-weights": """
def token_weights(mask, method, max_tokens):
    weights = mask.astype(float)
    if method == "dapo":
        return weights / np.count_nonzero(mask)
    for row in weights:
        row /= row.sum() if method == "grpo" else max_tokens
    return weights / mask.shape[0]
""",
}

WRONG = {
    "chain-accuracy": [
        (
            """
def chance_right(slip, digits):
    return np.prod(np.full(digits, 1 - slip))
""",
            "no slip at all",
        ),
        (
            """
def chance_right(slip, digits):
    wrong = 0
    for step in range(digits):
        wrong += (1 - wrong) * slip - wrong * slip * 0.2
    return 1 - wrong
""",
            "any of five",
        ),
    ],
    "price-of-checking": [
        ("checking = (0.01, 2.636)", "fraction of attempts"),
        ("checking = (1 / 55, 100 / 55)", "not the waits"),
    ],
    "pass-at-k": [
        (
            """
def pass_at_k(n, c, k):
    return 1 - ((n - c) / n) ** k
""",
            "in place of p",
        ),
        (
            """
def pass_at_k(n, c, k):
    return comb(n - c, k) / comb(n, k)
""",
            "all k are wrong",
        ),
    ],
    "penalty-in-a-group": [
        ("longest = [-0.04, -1.633, -0.163]", "shrinking"),
        ("longest = [-0.04, -1.414, -1.414]", "sample standard"),
    ],
    "token-weights": [
        (
            """
def token_weights(mask, method, max_tokens):
    if method == "grpo":
        return mask / mask.sum(axis=1)[:, None] / len(mask)
    return mask / (mask.sum() if method == "dapo" else mask.size)
""",
            "number of columns",
        ),
        (
            """
def token_weights(mask, method, max_tokens):
    if method == "grpo":
        return mask / mask.sum(axis=1)[:, None]
    return mask / (mask.sum() if method == "dapo" else max_tokens)
""",
            "leaving out B",
        ),
    ],
}

_ROWS = "only the mask's number of rows is read"
EQUIVALENT = {
    "token-weights": {
        "len(mask) -> len(np.ones_like(mask))": _ROWS,
        "len(mask) -> len(np.ones_like(mask)) #2": _ROWS,
    },
}
