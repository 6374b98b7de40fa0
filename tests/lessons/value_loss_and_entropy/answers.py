RIGHT = {
    "shaped-rewards": """
def shaped_rewards(scores, logp_old, logp_ref, mask, beta):
    is_last = mask & ~np.c_[mask[:, 1:], np.zeros(len(mask), bool)]
    return beta * (logp_ref - logp_old) * mask + is_last * scores[:, None]
""",
    "returns-to-go": """
def returns_to_go(rewards, mask):
    return (rewards * mask) @ np.tri(rewards.shape[1])
""",
    "value-loss": """
def value_loss_and_grad(values, returns, mask):
    return np.mean((returns - values)[mask] ** 2) / 2, mask * (values - returns) / np.sum(mask)
""",
    "gae": """
def gae(rewards, values, mask, gamma=1.0, lam=0.95):
    out = np.zeros(mask.shape)
    for i, n in enumerate(mask.sum(1)):
        v = [*values[i, :n], 0]
        deltas = [rewards[i, t] + gamma * v[t + 1] - v[t] for t in range(n)]
        for t in range(n):
            out[i, t] = sum((gamma * lam) ** k * d for k, d in enumerate(deltas[t:]))
    return out, (out + values) * mask
""",
    "whiten": """
def whiten(values, mask):
    spread = np.std(values, where=mask)
    return mask * (values - np.mean(values, where=mask)) / (spread or 1)
""",
    "entropy-gradient": """
def entropy_and_grad(logits):
    p = softmax(logits)
    return np.logaddexp.reduce(logits) - p @ logits, p * (p @ logits - logits)
""",
    "total-objective": "total_loss = 0.085",
}

ALSO_RIGHT = {
    "gae": [
        """
def gae(rewards, values, mask, gamma=1.0, lam=0.95):
    v, t = values * mask, np.arange(mask.shape[1])
    deltas = rewards * mask + gamma * np.c_[v[:, 1:], np.zeros(len(v))] - v
    out = deltas @ np.tril((gamma * lam) ** np.abs(t[:, None] - t))
    return out, out + v
"""
    ],
}

EQUIVALENT = {
    "whiten": {
        "array[mask].std() + 1e-08 -> array[mask].std() - 1e-08": "either sign avoids 0 / 0",
    },
}

WRONG = {
    "shaped-rewards": [
        (
            """
def shaped_rewards(scores, logp_old, logp_ref, mask, beta):
    out = np.zeros(mask.shape)
    for i, score in enumerate(scores):
        n = int(sum(mask[i]))
        for t in range(n):
            out[i, t] = score if t == n - 1 else beta * (logp_ref[i, t] - logp_old[i, t])
    return out
""",
            "replacing",
        ),
        (
            """
def shaped_rewards(scores, logp_old, logp_ref, mask, beta):
    paid = np.zeros_like(logp_old)
    paid[:, -1] = scores
    kl = logp_old - logp_ref
    return np.where(mask, paid - beta * kl, 0)
""",
            "masking it away",
        ),
        (
            """
def shaped_rewards(scores, logp_old, logp_ref, mask, beta):
    out = beta * (logp_ref - logp_old)
    out[~mask] = 0
    for row, real, score in zip(out, mask, scores):
        row[np.count_nonzero(real)] += score
    return out
""",
            "one place after",
        ),
        *(
            (
                f"""
def shaped_rewards(scores, logp_old, logp_ref, mask, beta):
    out = beta * (logp_ref - logp_old) * mask
    for i, n in enumerate(mask.sum(axis=1)):
        out[i, n - 1] += max(-{limit}, min({limit}, scores[i]))
    return out
""",
                f"clamping the score to ±{limit}",
            )
            for limit in (5, 10)
        ),
    ],
    "returns-to-go": [
        (
            """
def returns_to_go(rewards, mask):
    out = np.zeros(rewards.shape)
    for i, t in np.argwhere(mask):
        out[i, t] = rewards[i, : t + 1].sum()
    return out
""",
            "so far",
        ),
        (
            """
def returns_to_go(rewards, mask):
    columns = [rewards[:, t:].sum(axis=1) for t in range(rewards.shape[1])]
    return np.where(mask, np.stack(columns, axis=1), 0)
""",
            "masking only afterwards",
        ),
    ],
    "value-loss": [
        (
            """
def value_loss_and_grad(values, returns, mask):
    gap = values[mask] - returns[mask]
    grad = np.zeros_like(values)
    grad[mask] = 2 * gap / len(gap)
    return np.mean(np.square(gap)), grad
""",
            "the half",
        ),
        (
            """
def value_loss_and_grad(values, returns, mask):
    n = np.count_nonzero(mask)
    loss, grad = 0.0, np.zeros(values.shape)
    for i, t in np.argwhere(mask):
        miss = returns[i, t] - values[i, t]
        loss += miss * miss / (2 * n)
        grad[i, t] = miss / n
    return loss, grad
""",
            "sign reversed",
        ),
    ],
    "gae": [
        (
            """
def gae(rewards, values, mask, gamma=1.0, lam=0.95):
    adv, ret = np.zeros(mask.shape), np.zeros(mask.shape)
    for i in range(len(mask)):
        n, running = mask[i].sum(), 0.0
        for t in range(n - 1, -1, -1):
            ahead = values[i, t + 1] if t + 1 < n else 0.0
            running = rewards[i, t] + gamma * ahead - values[i, t] + lam * running
            adv[i, t], ret[i, t] = running, running + values[i, t]
    return adv, ret
""",
            "lam alone",
        ),
        (
            """
def gae(rewards, values, mask, gamma=1.0, lam=0.95):
    batch, time = rewards.shape
    v = np.hstack([values, np.zeros((batch, 1))])
    adv = np.zeros((batch, time + 1))
    for t in range(time)[::-1]:
        td = rewards[:, t] + gamma * v[:, t + 1] - v[:, t]
        adv[:, t] = np.where(mask[:, t], td + gamma * lam * adv[:, t + 1], 0)
    return adv[:, :-1], np.where(mask, adv[:, :-1] + values, 0)
""",
            "follow the last real token",
        ),
        (
            """
def gae(rewards, values, mask, gamma=1.0, lam=0.95):
    adv = np.zeros(mask.shape)
    for i, n in enumerate(mask.sum(axis=1)):
        v, running = list(values[i, :n]) + [0], 0
        for t in range(n):
            running = gamma * lam * running + rewards[i, t] + gamma * v[t + 1] - v[t]
            adv[i, t] = running
    return adv, mask * (adv + values)
""",
            "first token to the last",
        ),
    ],
    "whiten": [
        (
            """
def whiten(values, mask):
    x = values.copy()
    x[~mask] = 0
    x = (x - np.mean(x)) / np.sqrt(np.var(x) + 1e-12)
    x[~mask] = 0
    return x
""",
            "still counting it",
        ),
        (
            """
def whiten(values, mask):
    out = np.zeros(values.shape)
    for i in range(len(values)):
        real = values[i, mask[i]]
        out[i, : len(real)] = (real - np.mean(real)) / (np.std(real) + 1e-8)
    return out
""",
            "on its own",
        ),
        (
            """
def whiten(values, mask):
    n = mask.sum()
    gaps = mask * (values - np.sum(mask * values) / n)
    return gaps / np.sqrt(np.sum(gaps**2) / (n - 1) + 1e-8)
""",
            "sample variance",
        ),
    ],
    "entropy-gradient": [
        (
            """
def entropy_and_grad(logits):
    pairs = list(zip(softmax(logits), log_softmax(logits)))
    h = sum(-p * lp for p, lp in pairs)
    return h, np.array([p * lp + p * h for p, lp in pairs])
""",
            "sign reversed",
        ),
        (
            """
def entropy_and_grad(logits):
    probs = np.exp(logits) / np.exp(logits).sum()
    surprisal = np.log(1 / probs)
    h = probs @ surprisal
    return h, probs * (surprisal - h)
""",
            "underflowed",
        ),
    ],
    "total-objective": [
        ("total_loss = 0.715", "adding all three"),
        (
            """
policy_loss, critic_loss, entropy = -0.3, 0.8, 1.5
total_loss = policy_loss + critic_loss / 2 + entropy / 100
""",
            "penalising entropy",
        ),
    ],
}
