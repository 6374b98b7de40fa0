RIGHT = {
    "clinic-1-mend": """
def patch_1(sft):
    return sft.copy(), sft
""",
    "clinic-1-invariant": """
def invariant_1(patch):
    policy, reference = patch(world.reference_policy())
    return policy is not reference
""",
    "clinic-2-mend": """
def patch_2(a, b, c):
    return [a, 0 - b * c]
""",
    "clinic-2-invariant": """
def invariant_2(patch):
    return patch(np.ones((1, 1)), np.ones((1, 1)), 0.5)[1].item() < 0
""",
    "clinic-3-mend": """
def patch_3(scores, logp_old, logp_ref, mask, beta):
    rewards = beta * (logp_ref - logp_old) * mask
    for row, score in enumerate(scores):
        rewards[row, np.flatnonzero(mask[row])[-1]] += score
    return rewards
""",
    "clinic-3-invariant": """
def invariant_3(patch):
    logp = np.zeros((1, 2))
    return np.isclose(patch(np.array([3.0]), logp, logp, np.array([[True, False]]), 0)[0, 0], 3)
""",
    "clinic-4-mend": """
def patch_4(policy, prompts, rng):
    batch = policy.sample(prompts, rng)
    return batch, policy.evaluate(batch).logp
""",
    "clinic-4-invariant": """
def invariant_4(patch):
    policy = world.reference_policy()
    batch, logp_old = patch(policy, [world.prompts[1]] * 50, np.random.default_rng())
    return abs(policy.evaluate(batch).logp - logp_old).max() < 1e-9
""",
    "clinic-5-mend": """
def patch_5(rewards, values, mask):
    returns = rewards * mask
    for t in reversed(range(mask.shape[1] - 1)):
        returns[:, t] += returns[:, t + 1]
    return (returns - values) * mask, returns
""",
    "clinic-5-invariant": """
def invariant_5(patch):
    ones = np.ones((1, 4))
    return np.allclose(patch(ones, ones, ones > 0)[1], [[4, 3, 2, 1]])
""",
    "clinic-6-mend": """
def patch_6(weights, winners, losers):
    p = sigmoid(winners @ weights - losers @ weights)
    return -np.log(p).mean(), (1 - p) @ (losers - winners) / len(p)
""",
    "clinic-6-invariant": """
def invariant_6(patch):
    return np.isclose(patch(np.zeros(2), np.eye(2), -np.eye(2))[0], np.log(2))
""",
    "clinic-7-mend": """
def patch_7(tokens, end):
    return np.arange(tokens.shape[1]) <= (tokens != end).sum(axis=1, keepdims=True)
""",
    "clinic-7-invariant": """
def invariant_7(patch):
    batch = world.encode(world.prompts[0], "uphill rate", "")
    return np.array_equal(patch(batch.tokens, 7), batch.mask)
""",
    "clinic-8-mend": """
def patch_8(logp, logp_old, advantages, mask, beta):
    rho = np.exp(logp - logp_old)
    terms = np.minimum(rho * advantages, rho.clip(0.8, 1.2) * advantages)
    return terms[mask].mean(), terms * (terms == rho * advantages) * mask / mask.sum()
""",
    "clinic-8-invariant": """
def invariant_8(patch):
    one = np.ones((1, 1))
    return patch(-one, -2 * one, one, one > 0, 0.1)[1].item() == 0
""",
}

BLIND, STRICT, BACKWARD = "faulty version passes", "sound code fails", "bug is present"

WRONG = {
    "clinic-1-mend": [
        (
            """
def patch_1(start):
    import copy
    frozen = copy.deepcopy(start)
    return [start, frozen]
""",
            "caller's own",
        ),
        (
            """
def patch_1(start):
    learner = start
    frozen = start
    return learner, frozen
""",
            "three names",
        ),
    ],
    "clinic-1-invariant": [
        (
            """
def invariant_1(patch):
    start = world.reference_policy()
    return all(model is not start for model in patch(start))
""",
            BLIND,
        ),
        (
            """
def invariant_1(patch):
    pair = patch(world.reference_policy())
    return pair[0] is pair[1]
""",
            BACKWARD,
        ),
    ],
    "clinic-2-mend": [
        (
            """
def patch_2(actor, critic, weight):
    return [-gradient for gradient in (actor, critic * weight)]
""",
            "both terms",
        ),
        (
            """
def patch_2(actor, critic, weight):
    actor = np.negative(actor)
    critic = critic * weight
    return actor, critic
""",
            "wrong term",
        ),
    ],
    "clinic-2-invariant": [
        (
            """
def invariant_2(patch):
    result = patch(np.ones(3), np.full(3, 4.0), 0.5)
    return all(np.isclose(abs(push), 2) for push in result[1])
""",
            BLIND,
        ),
        (
            """
def invariant_2(patch):
    slope = np.array([1.0, -2.0])
    return patch(slope, slope, 0.5)[1] @ slope > 0
""",
            BACKWARD,
        ),
    ],
    "clinic-3-mend": [
        (
            """
def patch_3(scores, old, ref, mask, beta):
    out = np.zeros(mask.shape)
    for row, t in np.argwhere(mask):
        out[row, t] = scores[row] + beta * (ref[row, t] - old[row, t])
    return out
""",
            "every token",
        ),
        (
            """
def patch_3(scores, old, ref, mask, beta):
    out = beta * (ref - old) * mask
    for row, score in enumerate(scores):
        last_phrase = np.flatnonzero(mask[row])[-2:][0]
        out[row, last_phrase] += score
    return out
""",
            "too early",
        ),
    ],
    "clinic-3-invariant": [
        (
            """
def invariant_3(patch):
    logp = np.zeros((1, 4))
    return np.isclose(patch(np.array([5.0]), logp, logp, logp == 0, 0.0)[0, -1], 5)
""",
            BLIND,
        ),
        (
            """
def invariant_3(patch):
    old, ref = np.array([[-1.0, -1.0]]), np.array([[-2.0, -2.0]])
    return patch(np.array([5.0]), old, ref, np.array([[True, False]]), 0.1).sum() == 5
""",
            STRICT,
        ),
    ],
    "clinic-4-mend": [
        (
            """
def patch_4(model, prompts, rng):
    drawn = model.sample(prompts, rng, temperature=0.7)
    logp, values, entropy = model.evaluate(drawn)
    return drawn, logp
""",
            "what is recorded, and not",
        ),
        (
            """
def patch_4(model, prompts, rng):
    drawn = model.sample(prompts, rng)
    probs = sampling_probs(model.logits(drawn), temperature=0.7)
    recorded = np.zeros(drawn.mask.shape)
    for row, t in np.argwhere(drawn.mask):
        recorded[row, t] = np.log(probs[row, t, drawn.tokens[row, t]])
    return drawn, recorded
""",
            "what is sampled, and not",
        ),
    ],
    "clinic-4-invariant": [
        (
            """
def invariant_4(patch):
    recorded = patch(world.reference_policy(), world.prompts, np.random.default_rng(1))[1]
    return recorded.max() <= 0
""",
            BLIND,
        ),
        (
            """
def invariant_4(patch):
    start = world.reference_policy()
    batch, old = patch(start, world.prompts, np.random.default_rng(1))
    return all(abs(gap - 1) < 1e-9 for gap in (start.evaluate(batch).logp - old)[batch.mask])
""",
            STRICT,
        ),
    ],
    "clinic-5-mend": [
        (
            """
def patch_5(rewards, values, mask):
    totals = rewards * mask
    for t in range(1, mask.shape[1]):
        totals[:, t] += totals[:, t - 1]
    return (totals - values) * mask, totals * mask
""",
            "so far",
        ),
        (
            """
def patch_5(rewards, values, mask):
    totals = np.array([real * row[real].sum() for row, real in zip(rewards, mask)])
    return totals - values * mask, totals
""",
            "whole response",
        ),
    ],
    "clinic-5-invariant": [
        (
            """
def invariant_5(patch):
    ones = np.ones((2, 3))
    credit, totals = patch(2 * ones, ones, ones > 0)
    return np.allclose(credit + ones, totals)
""",
            BLIND,
        ),
        (
            """
def invariant_5(patch):
    ones = np.ones((1, 3))
    return patch(ones, 0 * ones, ones > 0)[1].tolist() == [[1, 2, 3]]
""",
            STRICT,
        ),
    ],
    "clinic-6-mend": [
        (
            """
def patch_6(w, winners, losers):
    loss, gradient = 0, 0
    for a, b in zip(winners, losers):
        chance = sigmoid(w @ a - w @ b)
        loss -= np.log(chance)
        gradient -= chance * (1 - chance) * (a - b)
    return loss / len(winners), gradient / len(winners)
""",
            "not its gradient",
        ),
        (
            """
def patch_6(w, winners, losers):
    upset = sigmoid(losers @ w - winners @ w)
    return upset.mean(), (upset[:, None] * (losers - winners)).mean(axis=0)
""",
            "not the loss",
        ),
    ],
    "clinic-6-invariant": [
        (
            """
def invariant_6(patch):
    losses = [patch(np.array([w]), np.ones((1, 1)), np.zeros((1, 1)))[0] for w in (0.0, 1.0)]
    return losses[1] < losses[0]
""",
            BLIND,
        ),
        (
            """
def invariant_6(patch):
    loss, gradient = patch(np.zeros(2), np.eye(2), np.zeros((2, 2)))
    return loss == 0.693
""",
            STRICT,
        ),
    ],
    "clinic-7-mend": [
        (
            """
def patch_7(tokens, end):
    return (tokens != end) | (tokens == end)
""",
            "padding as real",
        ),
        (
            """
def patch_7(tokens, end):
    real = np.zeros(tokens.shape, dtype=bool)
    for i, row in enumerate(tokens):
        length = max(1, sum(token != end for token in row))
        real[i, : length + 1] = True
    return real
""",
            "too many",
        ),
    ],
    "clinic-7-invariant": [
        (
            """
def invariant_7(patch):
    return not patch(np.array([[3, 1, 7, 7]]), 7)[0, -1]
""",
            BLIND,
        ),
        (
            """
def invariant_7(patch):
    return patch(np.array([[3, 1, 7, 7]]), 7).tolist() == [[True, True, False, False]]
""",
            BACKWARD,
        ),
    ],
    "clinic-8-mend": [
        (
            """
def patch_8(new, old, adv, mask, beta):
    terms, slopes = [], np.zeros(mask.shape)
    for at in zip(*np.nonzero(mask)):
        rho, a = np.exp(new[at] - old[at]), adv[at] + beta * (old[at] - new[at])
        terms.append(min(rho * a, np.clip(rho, 0.8, 1.2) * a))
        if terms[-1] == rho * a:
            slopes[at] = rho * a
    return np.mean(terms), slopes / len(terms)
""",
            "still move",
        ),
        (
            """
def patch_8(new, old, adv, mask, beta):
    rho = np.exp(new - old)
    used = np.where(adv > 0, np.minimum(rho, 1.2), np.maximum(rho, 0.8))
    slopes = used * (adv * (used == rho) - beta)
    return np.average(used * adv, weights=mask), np.where(mask, slopes, 0) / mask.sum()
""",
            "left in",
        ),
    ],
    "clinic-8-invariant": [
        (
            """
def invariant_8(patch):
    logp, adv = np.array([[-1.0, -2.0]]), np.array([[3.0, 1.0]])
    return np.isclose(patch(logp, logp, adv, logp < 0, 0.5)[0], adv.mean())
""",
            BLIND,
        ),
        (
            """
def invariant_8(patch):
    one = np.ones((1, 1))
    values = [patch(logp * one, -one, one, one > 0, 0.5)[0] for logp in (-1.0, -1.1)]
    return np.isclose(*values)
""",
            STRICT,
        ),
    ],
}

# For each run: the faulty part as a learner might write it, and two likely wrong guesses.
_DIAGNOSES = {
    1: ("part.models", "rewards", "sample"),
    2: ("Combine", "advantages", "objective"),
    3: (" rewards ", "advantages", "mask"),
    4: ("`sample`", "models", "objective"),
    5: ("part.advantages()", "rewards", "combine"),
    6: ("reward loss", "rewards", "sample"),
    7: ("mask.", "rewards", "sample"),
    8: ("OBJECTIVE", "rewards", "combine"),
}
for _run, (_right, *_wrong) in _DIAGNOSES.items():
    RIGHT[f"clinic-{_run}-diagnosis"] = f"suspect_{_run} = {_right!r}"
    WRONG[f"clinic-{_run}-diagnosis"] = [(f"suspect_{_run} = {x!r}", x) for x in _wrong]

ALSO_RIGHT = {
    "clinic-3-invariant": [
        """
def invariant_3(patch):
    paid = patch(scores=[1], logp_old=[[0, 0]], logp_ref=[[0, 0]], mask=[[True, False]], beta=0)
    return abs(paid.sum() - 1) < 1e-12
"""
    ],
    "clinic-6-mend": [
        """
def patch_6(weights, winners, losers):
    p = sigmoid((winners - losers) @ weights)
    return -np.log(p + 1e-8).mean(), (p - 1) @ (winners - losers) / len(p)
"""
    ],
    "clinic-7-invariant": [
        """
def invariant_7(patch):
    return patch(end=7, tokens=np.array([[1, 7, 7]]))[0, 1]
"""
    ],
}

EQUIVALENT = {
    "clinic-3-mend": {"len(mask) -> len(np.ones_like(mask))": "only the number of rows is read"},
    "clinic-4-mend": {
        "np.take_along_axis(probs, batch.tokens[..., None], axis=-1) -> "
        "np.take_along_axis(probs, batch.tokens[..., None])": "the last axis is NumPy's default",
        "(..., 0) -> (..., -1)": "that axis has one entry",
    },
}
