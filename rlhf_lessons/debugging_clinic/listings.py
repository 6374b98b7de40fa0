"""Each run's faulty code, as the learner is shown it. Reading this file spoils lesson 09."""

from textwrap import fill

from rlhf_course.notebook.checking.catalogue import find_checked
from rlhf_course.notebook.checking.judging import judge

# Earlier editions hold these texts in their answer cells, and are "not attempted" by them.
CODE = {
    1: '''\
def patch_1(sft):
    """Return (policy, reference), both starting as `sft`, which must not change."""
    policy = sft.copy()
    reference = policy
    return policy, reference''',
    2: '''\
def patch_2(d_clipped, d_value_loss, value_coef):
    """From each term's gradient, return (d_logp, d_values) for `policy.backward`."""
    d_logp = d_clipped
    d_values = value_coef * d_value_loss
    return d_logp, d_values''',
    3: '''\
def patch_3(scores, logp_old, logp_ref, mask, beta):
    """scores: (batch,). Return the rewards, (batch, time), with 0 on padding."""
    rewards = -beta * (logp_old - logp_ref)
    rewards[:, -1] += scores
    return np.where(mask, rewards, 0.0)''',
    4: '''\
def patch_4(policy, prompts, rng):
    """Return a batch of responses, and each token's logp_old, with 0 on padding."""
    settings = {"temperature": 0.7, "top_p": 1.0}  # as the model will be served
    batch = policy.sample(prompts, rng, **settings)
    probs = sampling_probs(policy.logits(batch), **settings)
    chosen = np.take_along_axis(probs, batch.tokens[..., None], axis=-1)[..., 0]
    return batch, np.where(batch.mask, np.log(chosen), 0.0)''',
    5: '''\
def patch_5(rewards, values, mask):
    """Return (advantages, returns), each (batch, time), with 0 on padding."""
    rewards = np.where(mask, rewards, 0.0)
    returns = rewards.copy()
    advantages = returns - values  # subtracting the baseline shares out the credit
    return np.where(mask, advantages, 0.0), returns''',
    6: '''\
def patch_6(weights, winners, losers):
    """winners, losers: (pairs, features). Return (mean loss, its gradient)."""
    gaps = winners - losers
    p = sigmoid(gaps @ weights)  # the chance that the model gives to the winner
    losses = 1 - p
    slopes = -p * (1 - p)
    return losses.mean(), slopes @ gaps / len(gaps)''',
    7: '''\
def patch_7(tokens, end):
    """tokens: (batch, time), padded with the id `end`. Return True on real ones."""
    pad = end  # this vocabulary has no token of its own for padding
    mask = tokens != pad
    mask[:, 0] = True  # never leave a row empty
    return mask''',
    8: '''\
def patch_8(logp, logp_old, advantages, mask, beta):
    """One epoch. Return PPO's objective with epsilon 0.2, and its gradient for logp."""
    ratio = np.exp(logp - logp_old)
    capped = np.clip(ratio, 0.8, 1.2)
    credit = advantages - beta * (logp - logp_old)  # keep the KL penalty up to date
    free = ratio * credit <= capped * credit
    weight = np.where(free, ratio, capped)
    slopes = free * ratio * credit - beta * weight
    return (weight * credit)[mask].mean(), mask * slopes / mask.sum()''',
}

# What each run's other two tasks would say, if that did not give the part away.
_TASKS = {
    1: ("", "Use `world.reference_policy()` as the SFT model."),
    2: (
        "",
        "Test what the result is for: what should a small step along the returned gradients do? "
        "Such a test will outlive a change of convention.",
    ),
    3: ("", "Find something that must be true of the result for any batch."),
    4: (
        "Lesson 06 met a like fault and changed the trainer, but here the trainer must stay as it "
        "is. Draw from `rng` only through one call to `policy.sample`.",
        "Use `world.reference_policy()` as the policy. A good test is cheap enough to leave "
        "switched on in every real run.",
    ),
    5: (
        "This trainer uses gamma = lambda = 1.",
        "One way is to change a single input, and say which output has to respond.",
    ),
    6: (
        "This code has passed a numerical gradient check.",
        "A gradient check will not do. Test a case whose answer you know from theory.",
    ),
    7: ("", "A row or two of tokens, written by hand, is enough."),
    8: (
        "This code has passed a numerical gradient check.",
        "Take care over the input: at the most natural one, the sound and the faulty objective "
        "have the same value.",
    ),
}


def show_code(run: int, suspect: object) -> None:
    """Print the code of a run's faulty part, if `suspect` names that part."""
    if not isinstance(run, int) or isinstance(run, bool) or run not in CODE:
        raise ValueError(f"run must be a whole number from 1 to {len(CODE)}; got {run!r}")
    if judge(find_checked(f"clinic-{run}-diagnosis"), suspect).status != "solved":
        print("Once your diagnosis passes its check, run this cell to see the code.")
        return
    print(CODE[run])
    for label, text in zip(("fix", "invariant"), _TASKS[run], strict=True):
        if text:  # as comments, so that the whole output can be pasted into a cell
            print()
            print(fill(f"For the {label}: {text}", 92, initial_indent="# ", subsequent_indent="# "))
