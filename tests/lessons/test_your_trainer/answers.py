def _z(sums="(row[real].sum() for row, real in zip(logp + entropy, mask))", count="len(d)"):
    return f"""
def sampler_z(logp, entropy, mask):
    d = np.array([*{sums}])
    return d.mean() / np.sqrt(d.var(ddof=1) / {count})
"""


def _loss(held=".detach()", others="(R.sum(1)[:, None] - R) / (R.shape[1] - 1)", over="R.numel()"):
    return f"""
def rloo_loss(logp, logp_ref, mask, scores, beta):
    R = scores + beta * (logp_ref - logp).masked_fill(~mask, 0).sum(-1)
    A = (R - {others}){held}
    return -(A[..., None] * logp)[mask].sum() / {over}
"""


RIGHT = {
    "read-the-log": "from_the_log = (1.2, 0.8)",
    "effective-beta": """
def effective_beta(rewards, advantages, beta):
    return beta / np.polyfit(rewards.ravel(), advantages.ravel(), 1)[0]
""",
    "name-the-change": 'changed = "Reference"',
    "sampler-test": _z(),
    "rloo-loss": _loss(),
}

WRONG = {
    "read-the-log": [
        ("from_the_log = (0.3, 1.16)", "whole response"),
        ("from_the_log = (1.2, 0.884)", "one objective by the other"),
    ],
    "effective-beta": [
        (
            """
def effective_beta(rewards, advantages, beta):
    return beta * np.polyfit(rewards.ravel(), advantages.ravel(), 1)[0]
""",
            "multiplying",
        ),
        (
            """
def effective_beta(rewards, advantages, beta):
    return beta * np.var(rewards) / np.cov(advantages.flatten(), rewards.flatten())[1, 0]
""",
            "sample covariance",
        ),
    ],
    "name-the-change": [('changed = "beta"', "beta"), ('changed = "sampler"', "sampler")],
    "sampler-test": [
        (_z(sums="(logp + entropy).sum(axis=1)"), "padding"),
        (_z(count="1"), "standard error"),
    ],
    "rloo-loss": [
        (_loss(held=""), "through the advantages"),
        (_loss(others="R.mean(1)[:, None]"), "whole group"),
        (_loss(over="mask.sum()"), "number of tokens"),
    ],
}

EQUIVALENT = {
    "sampler-test": {
        "((logp + entropy) * mask).sum -> ((logp + entropy) * mask).mean": (
            "It divides every sum by the number of columns, which cancels in z."
        ),
    },
}
