RIGHT = {
    "importance-estimate": """
def surrogate(logp, logp_old, advantages):
    return (np.exp(logp) / np.exp(logp_old)) @ advantages / len(logp)
""",
    "clip-cases": "five_gradients = (0, 1, -3, 0, -2.2)",
    "clipped-objective": """
def clipped_objective_and_grad(logp, logp_old, advantages, mask, clip_eps=0.2):
    total, grad = 0, np.zeros(logp.shape)
    for i in zip(*np.nonzero(mask)):
        rho, a = np.exp(logp[i] - logp_old[i]), advantages[i]
        held = min(rho, 1 + clip_eps) if a > 0 else max(rho, 1 - clip_eps)
        total += held * a
        grad[i] = rho * a if held == rho else 0
    return [total / mask.sum(), grad / mask.sum()]
""",
    "toy-ppo-update": """
def reuse_batch(logits, actions, advantages, lr, epochs, clip_eps):
    z = logits.copy()
    for _ in range(epochs):
        p = softmax(z)
        for a, adv in zip(actions, advantages):
            rho = p[a] / softmax(logits)[a]
            if np.sign(adv) * (rho - 1) <= clip_eps:
                z += lr * rho * adv * ((np.arange(len(z)) == a) - p) / len(actions)
    return z
""",
}

ALSO_RIGHT = {
    "clipped-objective": [
        """
def clipped_objective_and_grad(logp, logp_old, advantages, mask, clip_eps=0.2):
    rho = np.exp(logp - logp_old, dtype=np.float32)
    held = np.where(advantages > 0, rho.clip(0, 1 + clip_eps), rho.clip(1 - clip_eps))
    return (held * advantages)[mask].mean(), mask * (held == rho) * rho * advantages / mask.sum()
"""
    ],
}

WRONG = {
    "importance-estimate": [
        (
            """
def surrogate(logp, logp_old, advantages):
    weights = np.exp(logp_old) / np.exp(logp)
    return np.dot(weights, advantages) / len(weights)
""",
            "upside down",
        ),
        (
            """
def surrogate(logp, logp_old, advantages):
    total = 0
    for i in range(len(logp)):
        total += advantages[i] * logp[i] / logp_old[i]
    return total / len(logp)
""",
            "dividing the log",
        ),
    ],
    "clip-cases": [
        ("five_gradients = (0, 0, 0, 0, -2.2)", "every ratio outside"),
        ("five_gradients = np.array([2.4, 1.0, -3.0, -1.6, -2.2])", "values of the terms"),
    ],
    "clipped-objective": [
        (
            """
def clipped_objective_and_grad(logp, logp_old, advantages, mask, clip_eps=0.2):
    n = np.count_nonzero(mask)
    total, grad = 0.0, np.zeros_like(logp)
    for i, t in np.argwhere(mask):
        rho = np.exp(logp[i, t] - logp_old[i, t])
        held = max(1 - clip_eps, min(rho, 1 + clip_eps))
        total += min(rho, held) * advantages[i, t]
        if rho <= held:
            grad[i, t] = rho * advantages[i, t] / n
    return total / n, grad
""",
            "minimum before multiplying",
        ),
        (
            """
def clipped_objective_and_grad(logp, logp_old, advantages, mask, clip_eps=0.2):
    rho, a = np.exp(logp[mask] - logp_old[mask]), advantages[mask]
    held = np.where(a > 0, np.minimum(rho, 1 + clip_eps), np.maximum(rho, 1 - clip_eps))
    inside = (1 - clip_eps < rho) & (rho < 1 + clip_eps)
    grad = np.zeros(mask.shape)
    grad[mask] = inside * rho * a / len(a)
    return np.mean(held * a), grad
""",
            "every ratio outside",
        ),
        (
            """
def clipped_objective_and_grad(logp, logp_old, advantages, mask, clip_eps=0.2):
    a = advantages * mask
    rho = np.exp(logp) / np.exp(logp_old)
    stuck = ((a > 0) & (rho > 1 + clip_eps)) | ((a < 0) & (rho < 1 - clip_eps))
    used = np.where(stuck, rho.clip(1 - clip_eps, 1 + clip_eps), rho)
    return np.mean(used * a), ~stuck * rho * a / a.size
""",
            "size of the array",
        ),
        (
            """
def clipped_objective_and_grad(logp, logp_old, advantages, mask, clip_eps=0.2):
    rho = np.exp(logp - logp_old)
    held = np.where(advantages > 0, rho.clip(0, 1 + clip_eps), rho.clip(1 - clip_eps, 3))
    return (held * advantages)[mask].mean(), mask * (held == rho) * rho * advantages / mask.sum()
""",
            "dual clip",
        ),
    ],
    "toy-ppo-update": [
        (
            """
def reuse_batch(logits, actions, advantages, lr, epochs, clip_eps):
    z = logits.copy()
    for epoch in range(epochs):
        p_old, p = softmax(z), softmax(z)
        for a, adv in zip(actions, advantages):
            rho = p[a] / p_old[a]
            if np.sign(adv) * (rho - 1) <= clip_eps:
                z += lr * rho * adv * ((np.arange(len(z)) == a) - p) / len(actions)
    return z
""",
            "recomputing the old",
        ),
        (
            """
def reuse_batch(logits, actions, advantages, lr, epochs, clip_eps):
    z = np.array(logits)
    before = np.log(softmax(z))[None, actions]
    real = np.full(before.shape, True)
    for epoch in range(epochs):
        now = np.log(softmax(z))[None, actions]
        grad = clipped_objective_and_grad(now, before, advantages[None], real, clip_eps)[1]
        for a, g in zip(actions, grad[0]):
            z[a] += lr * g
    return z
""",
            "only the sampled",
        ),
        (
            """
def reuse_batch(logits, actions, advantages, lr, epochs, clip_eps):
    z = logits.copy()
    for epoch in range(epochs):
        now, before = log_softmax(z)[actions], log_softmax(logits)[actions]
        grad = clipped_objective_and_grad(now, before, advantages, actions >= 0, clip_eps)[1]
        steps = [g * (np.eye(len(z))[a] - softmax(z)) for a, g in zip(actions, grad)]
        z += lr * np.mean(steps, axis=0)
    return z
""",
            "twice",
        ),
    ],
}

EQUIVALENT = {
    "toy-ppo-update": {
        "clipped_objective_and_grad(logp, logp_old, advantages, mask, clip_eps) -> "
        "clipped_objective_and_grad(logp, logp_old, advantages, np.ones_like(mask), clip_eps)": (
            "the mask is all True already"
        ),
    },
}
