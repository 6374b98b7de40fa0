RIGHT = {
    "next-token-logp": """
def next_token_logp(logits, ids, temperature):
    out = np.zeros((len(ids), ids.shape[1] - 1))
    for b, t in np.ndindex(out.shape):
        z = logits[b, t] / temperature
        out[b, t] = z[ids[b, t + 1]] - np.logaddexp.reduce(z)
    return out
""",
    "position-ids": """
def position_ids(attention):
    positions = np.zeros_like(attention)
    for row, real in zip(positions, attention):
        row[real == 1] = range(real.sum())
    return positions
""",
    "end-token-mask": """
def response_mask(tokens, end_id):
    return np.array([[end_id not in row[:t] for t in range(len(row))] for row in tokens])
""",
    "mean-pool": """
def mean_pool(states, mask):
    return np.array([rows[real].mean(axis=0) for rows, real in zip(states, mask)])
""",
    "head-score": """
def head_score(states, mask, head):
    return np.array([rows[real][-1] @ head for rows, real in zip(states, mask)])
""",
    "score-gradients": """
def pair_loss_and_grad(r_winners, r_losers):
    logp = log_softmax(np.column_stack([r_winners, r_losers]))
    slopes = (np.exp(logp) - [1, 0]) / len(logp)
    return -logp[:, 0].mean(), slopes[:, 0], slopes[:, 1]
""",
}

WRONG = {
    "head-score": [
        (
            """
def head_score(states, mask, head):
    return (states @ head)[:, -1]
""",
            "last column",
        ),
        (
            """
def head_score(states, mask, head):
    return np.array([(rows[real] @ head).mean() for rows, real in zip(states, mask)])
""",
            "averaging",
        ),
    ],
    "score-gradients": [
        (
            """
def pair_loss_and_grad(r_winners, r_losers):
    logp = log_softmax(np.column_stack([r_winners, r_losers]))
    slopes = np.exp(logp) - [1, 0]
    return -logp[:, 0].mean(), slopes[:, 0], slopes[:, 1]
""",
            "of a sum",
        ),
        (
            """
def pair_loss_and_grad(r_winners, r_losers):
    logp = log_softmax(np.column_stack([r_winners, r_losers]))
    slopes = ([1, 0] - np.exp(logp)) / len(logp)
    return -logp[:, 0].mean(), slopes[:, 0], slopes[:, 1]
""",
            "to climb",
        ),
    ],
    "next-token-logp": [
        (
            """
def next_token_logp(logits, ids, temperature):
    rows = []
    for scores, text in zip(logits, ids):
        rows.append([log_softmax(scores[t] / temperature)[text[t]] for t in range(1, len(text))])
    return np.array(rows)
""",
            "its own position",
        ),
        (
            """
def next_token_logp(logits, ids, temperature):
    b, t = np.indices(ids[:, 1:].shape)
    return logits[b, t, ids[b, t + 1]] - np.logaddexp.reduce(logits, axis=2)[b, t]
""",
            "ignoring the temperature",
        ),
    ],
    "position-ids": [
        (
            """
def position_ids(attention):
    out = np.zeros_like(attention)
    for i, row in enumerate(attention):
        for count, column in enumerate(np.flatnonzero(row), start=1):
            out[i, column] = count
    return out
""",
            "from 1",
        ),
        (
            """
def position_ids(attention):
    return np.array([[max(sum(row[: t + 1]) - 1, 0) for t in range(len(row))] for row in attention])
""",
            "left only",
        ),
    ],
    "end-token-mask": [
        (
            """
def response_mask(tokens, end_id):
    real = np.zeros(tokens.shape, dtype=bool)
    for i, row in enumerate(tokens):
        real[i, : np.argmax(row == end_id) + 1] = True
    return real
""",
            "every response has an end",
        ),
        (
            """
def response_mask(tokens, end_id):
    return np.array([[t == 0 or row[t - 1] != end_id for t in range(len(row))] for row in tokens])
""",
            "token just before",
        ),
    ],
    "mean-pool": [
        (
            """
def mean_pool(states, mask):
    return np.mean(states * mask[:, :, np.newaxis], axis=1)
""",
            "padded length",
        ),
        (
            """
def mean_pool(states, mask):
    return np.einsum("btd,bt->bd", states, mask / np.count_nonzero(mask))
""",
            "whole batch",
        ),
    ],
}

ALSO_RIGHT = {
    # TRL's PPOTrainer guards the temperature in this way.
    "next-token-logp": [
        """
def next_token_logp(logits, ids, temperature):
    rows, columns = np.indices(ids[:, 1:].shape)
    return log_softmax(logits / (temperature + 1e-7))[rows, columns, ids[:, 1:]]
"""
    ],
    "mean-pool": [
        """
def mean_pool(states, mask):
    return np.einsum("btd,bt->bd", states, mask) / (mask.sum(1)[:, None] + 1e-8)
"""
    ],
}

EQUIVALENT = {
    "next-token-logp": {
        "np.take_along_axis(table, ids[:, 1:, None], axis=-1) -> "
        "np.take_along_axis(table, ids[:, 1:, None])": "the last axis is NumPy's default, from 2.3",
        "(..., 0) -> (..., -1)": "that axis has one entry",
    },
    "position-ids": {"attention == 1 -> attention >= 1": "the mask holds only 0 and 1"},
    "end-token-mask": {"ends_before == 0 -> ends_before <= 0": "a count is never negative"},
}
