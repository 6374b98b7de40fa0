RIGHT = {
    "stale-gradient": "three_means = (0.16, 0.34, 0.148)",
    "sequence-weights": """
def sequence_weights(log_ratios, mask, cap):
    return np.where(mask, np.exp(log_ratios), 1).prod(axis=1).clip(max=cap)
""",
    "effective-sample-size": """
def effective_size(log_weights):
    return np.exp(2 * np.logaddexp.reduce(log_weights) - np.logaddexp.reduce(2 * log_weights))
""",
    "long-responses": "effective_fractions = (0.962, 0.676, 0.020)",
    "four-weights": "four_weights = (1.2, 0, 2, 1.095)",
    "gspo-gradient": """
def gspo_gradient(log_ratios, advantages, mask, clip_eps=0.2):
    s = np.where(mask, np.exp(log_ratios), 1).prod(axis=1) ** (1 / mask.sum(axis=1))
    s[np.sign(advantages) * (s - 1) > clip_eps] = 0
    return np.where(mask, (s * advantages).reshape(-1, 1), 0)
""",
    "distillation-advantages": """
def distillation_advantages(logp, logp_teacher, mask, gamma):
    result = np.zeros(mask.shape)
    for i, t in np.argwhere(mask):
        later = (logp_teacher[i] - logp[i])[t : mask[i].sum()]
        result[i, t] = sum(gamma**k * r for k, r in enumerate(later))
    return result
""",
}

WRONG = {
    "stale-gradient": [
        ("three_means = (0.16, 0.34, 0.128)", "dropping the sample"),
        ("three_means = (0.16, 0.16, 0.083)", "under the current policy"),
    ],
    "sequence-weights": [
        (
            """
def sequence_weights(log_ratios, mask, cap):
    return np.exp(log_ratios).prod(axis=1).clip(max=cap)
""",
            "padding",
        ),
        (
            """
def sequence_weights(log_ratios, mask, cap):
    return [np.prod(np.exp(row[real]).clip(max=cap)) for row, real in zip(log_ratios, mask)]
""",
            "each token's ratio",
        ),
        (
            """
def sequence_weights(log_ratios, mask, cap):
    rho = np.exp(np.where(mask, log_ratios, 0).sum(axis=1))
    return rho * (rho <= cap)
""",
            "0 above the cap",
        ),
    ],
    "effective-sample-size": [
        (
            """
def effective_size(log_weights):
    w = np.exp(log_weights - max(log_weights))
    return w.mean() ** 2 / np.mean(w * w)
""",
            "fraction",
        ),
        (
            """
def effective_size(log_weights):
    w = np.exp(log_weights)
    return sum(w) ** 2 / (w @ w)
""",
            "overflow",
        ),
    ],
    "long-responses": [
        ("effective_fractions = (0.962, 0.714, 0.2)", "adding up"),
        ("effective_fractions = (1.04, 1.480, 50.505)", "mean squared weight"),
    ],
    "four-weights": [
        ("four_weights = (1.2, 1.2, 2, 1.095)", "edge of the clipping range"),
        ("four_weights = (1.2, 0, 2, 0)", "arithmetic mean"),
    ],
    "gspo-gradient": [
        (
            """
def gspo_gradient(log_ratios, advantages, mask, clip_eps=0.2):
    s = np.where(mask, np.exp(log_ratios), 1).prod(axis=1) ** (1 / mask.shape[1])
    s[np.sign(advantages) * (s - 1) > clip_eps] = 0
    return np.where(mask, (s * advantages).reshape(-1, 1), 0)
""",
            "counts the padding",
        ),
        (
            """
def gspo_gradient(log_ratios, advantages, mask, clip_eps=0.2):
    result = np.zeros(mask.shape)
    for i, real in enumerate(mask):
        s = np.exp(log_ratios[i, real].mean())
        if 1 - clip_eps < s < 1 + clip_eps:
            result[i, real] = s * advantages[i]
    return result
""",
            "every response outside",
        ),
        (
            """
def gspo_gradient(log_ratios, advantages, mask, clip_eps=0.2):
    result = np.zeros(mask.shape)
    for i, real in enumerate(mask):
        s = np.exp(log_ratios[i, real].mean())
        if np.sign(advantages[i]) * (s - 1) <= clip_eps:
            result[i, real] = s * advantages[i] / real.sum()
    return result
""",
            "by its length",
        ),
    ],
    "distillation-advantages": [
        (
            """
def distillation_advantages(logp, logp_teacher, mask, gamma):
    own = np.where(mask, logp_teacher - logp, 0)
    return np.cumsum(own[:, ::-1], axis=1)[:, ::-1]
""",
            "discount",
        ),
        (
            """
def distillation_advantages(logp, logp_teacher, mask, gamma):
    result, later = np.zeros(mask.shape), 0
    for t in range(mask.shape[1] - 1, -1, -1):
        later = result[:, t] = mask[:, t] * (logp[:, t] - logp_teacher[:, t] + gamma * later)
    return result
""",
            "sign",
        ),
    ],
}
