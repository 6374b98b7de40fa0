_LOSS = """
def reply_loss(logits, ids, attention, starts):
    labels = ids.clone()
    for row, start in zip(labels, starts):
        row[:start] = -100
    labels[attention == 0] = -100
    return F.cross_entropy(logits[:, :-1].flatten(0, 1), labels[:, 1:].flatten())
"""

_STEP = """
def ppo_step(model, reference, optimizer, ids, mask, logp_old, scores, beta, clip_eps):
    logp_ref = torch_logp(reference(input_ids=ids).logits, ids).detach()
    rewards = scores - beta * ((logp_old - logp_ref) * mask).sum(-1)
    a = (rewards - scores.mean()).unsqueeze(1)
    rho = (torch_logp(model(input_ids=ids).logits, ids) - logp_old).exp()
    losses = torch.max(-a * rho, -a * torch.clamp(rho, 1 - clip_eps, 1 + clip_eps))
    loss = (losses * mask).sum() / mask.sum()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad(set_to_none=True)
    return loss.detach()
"""

_VERIFIER = """
def verify_strictly(reply, ended, answers, rivals):
    found = [word.lower() for word in re.findall(r"\\w+", reply)]
    if not set(found) & set(answers) or set(found) & set(rivals):
        return 0
    return 1 if ended and not found[5:] else 1 / 4
"""

_LORA = """
def lora_forward(x, weight, a, b, alpha):
    return F.linear(x, weight) + F.linear(F.linear(x, a), b) * (alpha / b.shape[1])
"""

_MICRO = """
def micro_batch_weights(mask, size):
    counts = np.bincount(np.arange(len(mask)) // size, mask.sum(axis=1))
    return counts / counts.sum()
"""

RIGHT = {
    "torch-logp": """
def torch_logp(logits, ids):
    return -F.cross_entropy(logits[:, :-1].transpose(1, 2), ids[:, 1:], reduction="none")
""",
    "reply-loss": _LOSS,
    "torch-ppo-step": _STEP,
    "strict-verifier": _VERIFIER,
    "training-memory": "gigabytes = [252, 140, 126]",
    "lora-layer": _LORA,
    "micro-batches": _MICRO,
    "what-is-kept": "kept_shares = [0.637, 20 / 21]",
}

ALSO_RIGHT = {
    "reply-loss": [_LOSS.rstrip() + ".reshape(1)"],
    "torch-ppo-step": [
        _STEP.replace("optimizer.zero_grad", "model.zero_grad")
        .replace("model(input_ids=ids)", "model.train()(ids.to(model.device))")
        .replace("reference(input_ids", "reference.eval()(input_ids")
    ],
}

WRONG = {
    "torch-logp": [
        (RIGHT["torch-logp"].replace("-F.", "F."), "the cross-entropy"),
        (RIGHT["torch-logp"].replace("logits[:, :-1]", "logits[:, 1:]"), "its own position"),
    ],
    "reply-loss": [
        (_LOSS.replace("attention == 0", "ids == 2"), "leaving out the end token"),
        (_LOSS.replace("row[:start]", "row[:0]"), "the prompt as well"),
        (_LOSS.replace("row[:start]", "row[: start + 1]"), "first token"),
        (_LOSS.replace("    labels[attention == 0] = -100\n", ""), "the padding"),
    ],
    "torch-ppo-step": [
        (_STEP.replace("ids).detach()", "ids)"), "not frozen"),
        (_STEP.replace("    optimizer.zero_grad(set_to_none=True)\n", ""), "never clearing"),
        (_STEP.replace("    optimizer.step()\n", ""), "never move"),
        (_STEP.replace("(losses * mask).sum() / mask.sum()", "losses.mean()"), "every position"),
        (_STEP.replace("return loss.detach()", "return loss"), "as a number"),
    ],
    "strict-verifier": [
        (_VERIFIER.replace("1 / 4", "0"), "all or nothing"),
        (_VERIFIER.replace("set(rivals)", "set(rivals[:1])"), "first rival"),
    ],
    "training-memory": [
        ("gigabytes = (56, 42, 28)", "only the weights"),
        ("gigabytes = (154, 140, 126)", "frozen critic"),
    ],
    "lora-layer": [
        (_LORA.replace(" / b.shape[1]", ""), "alpha alone"),
        (_LORA.replace("F.linear(x, weight) + ", ""), "adapter alone"),
    ],
    "micro-batches": [
        (_MICRO.replace(", mask.sum(axis=1))", ")"), "number of rows"),
        (_MICRO.replace(" / counts.sum()", ""), "counts themselves"),
    ],
    "what-is-kept": [
        ("kept_shares = (0.971, 0.952)", "the mean pass rate"),
        ("kept_shares = (0.637, 0.784)", "one reply for each question"),
    ],
}

EQUIVALENT = {
    "micro-batches": {"len(mask) -> len(np.ones_like(mask))": "the length is the same"},
    "torch-logp": {"(..., 0) -> (..., -1)": "that axis has one entry"},
    "reply-loss": {"attention == 1 -> attention >= 1": "attention holds only 0s and 1s"},
}
