def changed(cell, old, new):
    assert cell.count(old) == 1, old
    return cell.replace(old, new)


FORWARD = """
def forward(weights, inputs):
    h = np.tanh(np.dot(inputs, weights[0]))
    out = np.dot(h, weights[1]) + weights[2]
    z = out[:, :-1]
    return [h, z - np.logaddexp.reduce(z, axis=1)[:, None], out[:, -1]]
"""
GENERATE = """
def generate(weights, prompt_ids, draws, temperature=1.0):
    tokens, mask = np.full(draws.shape, END), np.zeros(draws.shape, bool)
    live = np.arange(len(draws))
    for t in range(6):
        if len(live):
            z = forward(weights, inputs_before(prompt_ids[live], tokens[live])[:, t])[1]
            below = np.cumsum(softmax(z / temperature), axis=1) < draws[live, t][:, None]
            tokens[live, t], mask[live, t] = np.minimum(below.sum(axis=1), END), True
            live = live[tokens[live, t] < END]
    return tokens, mask
"""
GRADIENTS = """
def gradients(weights, inputs, tokens, d_logp, d_values, d_entropy):
    h, logp, _ = forward(weights, inputs)
    p = np.exp(logp)
    g = -d_entropy[:, None] * p * (1 + logp)
    g[np.arange(len(g)), tokens] += d_logp
    out = np.c_[g - p * g.sum(axis=1)[:, None], d_values]
    back = np.einsum("ro,ho->rh", out, weights[1]) * (1 - h * h)
    return [np.einsum("ri,rh->ih", inputs, back), np.einsum("rh,ro->ho", h, out), out.sum(0)]
"""
ADAM = """
def adam(weight, grad, mean, square, steps, lr):
    m, v = mean + (grad - mean) / 10, square + (grad * grad - square) / 100
    rate = lr * (1 - 0.99**steps) ** 0.5 / (1 - 0.9**steps)
    return weight + rate * m / (v**0.5 + 1e-8), m, v
"""
POLICY = """
class MyPolicy:
    def __init__(self, weights):
        self.weights = [np.array(w) for w in weights]
        self.moments = [(0 * w, 0 * w) for w in weights]
        self.pending, self.k = [], 0

    def copy(self):
        return type(self)(self.weights)

    def rows(self, batch):
        return inputs_before(ids_of(batch.prompts), batch.tokens).reshape(-1, 24)

    def sample(self, prompts, rng):
        u = rng.uniform(size=(6, len(prompts))).T
        return Responses(tuple(prompts), *generate(self.weights, ids_of(prompts), u))

    def evaluate(self, batch):
        _, logp, v = forward(self.weights, self.rows(batch))
        chosen = np.take_along_axis(logp, batch.tokens.reshape(-1, 1), 1)
        found = chosen, v, -np.sum(np.exp(logp) * logp, 1)
        return Evaluation(*(x.reshape(-1, 6) * batch.mask for x in found))

    def backward(self, batch, d_logp, d_values=None, d_entropy=None):
        ds = [np.ravel(batch.mask * (0 if d is None else d)) for d in (d_logp, d_values, d_entropy)]
        self.pending.append(gradients(self.weights, self.rows(batch), batch.tokens.ravel(), *ds))

    def step(self, lr):
        self.k += 1
        for i, w in enumerate(self.weights):
            total = sum((each[i] for each in self.pending), 0 * w)
            w[...], *self.moments[i] = adam(w, total, *self.moments[i], self.k, lr)
        self.pending = []
"""
SFT = """
def sft_loss_and_grad(logp, starts, stops):
    grad = np.zeros_like(logp)
    for row, a, b in zip(grad, starts, stops):
        row[a:b] = -1
    grad /= -grad.sum()
    return np.sum(grad * logp), grad
"""
GRPO = """
def grpo_loop(reference, reward, prompts, n, beta, epochs, rates, rng):
    model = reference.copy()
    for lr in rates:
        y = model.sample(np.repeat(prompts, n).tolist(), rng)
        a = group_advantages(reward(y).reshape(-1, n)).reshape(-1, 1)
        old = model.evaluate(y).logp
        for _ in range(epochs):
            now = model.evaluate(y).logp
            rho = np.exp(now - old)
            push = np.where(np.sign(a) * (rho - 1) > 0.2, 0, rho * a)
            push += beta * np.expm1(reference.evaluate(y).logp - now)
            model.backward(y, push * y.mask / y.mask.sum(1)[:, None] / len(y))
            model.step(lr)
    return model
"""

RIGHT = {
    "forward-pass": FORWARD,
    "sample-tokens": GENERATE,
    "backward-pass": GRADIENTS,
    "own-policy": POLICY,
    "sft-loss": SFT,
    "grpo-loop": GRPO,
}

# Each is the text to find in the right answer, its replacement, and words of the mistake's name.
_SLIPS = {
    "forward-pass": [
        ("z - np.logaddexp.reduce(z, axis=1)[:, None]", "z", "the logits"),
        ("reduce(z,", "reduce(out,", "takes in the value"),
        (" + weights[2]", "", "leaving out b"),
    ],
    "sample-tokens": [
        ("z / temperature", "z * temperature", "multiplying"),
        ("softmax(z / temperature)", "np.exp(z)", "ignoring"),
        ("return tokens, mask", "return tokens, tokens < END", "masking the end token"),
    ],
    "backward-pass": [
        (" * (1 - h * h)", "", "slope of tanh"),
        ("-d_entropy[:, None] * p * (1 + logp)", "0 * p", "the entropy"),
    ],
    "own-policy": [
        ("self.k += 1", "self.k = 1", "stays at 1"),
        ("w[...], *self.moments[i] =", "w[...], *_ =", "forgetting"),
        ("[np.array(w) for w in weights]", "list(weights)", "shares nothing"),
        ("        self.pending = []\n", "", "clears"),
        (" * batch.mask for", " for", "0 on padding"),
        ("rng.uniform", "np.random.default_rng(0).uniform", "generator alone"),
    ],
    "sft-loss": [("row[a:b]", "row[:b]", "the prompt"), ("a:b]", "a : b + 1]", "at `stop`")],
    "grpo-loop": [
        ("np.exp(now - old)", "np.exp(now - now)", "refreshing"),
        ("reshape(-1, n)", "reshape(1, -1)", "one group"),
        ("push += beta", "push += 0", "KL term"),
    ],
}
WRONG = {
    name: [(changed(RIGHT[name], old, new), words) for old, new, words in slips]
    for name, slips in _SLIPS.items()
}

EQUIVALENT = {
    "sample-tokens": {
        "totals > draws[:, t, None] -> totals >= draws[:, t, None]": "a tie has probability 0",
        "chosen != END -> chosen < END": "the end token is the largest",
    },
    "own-policy": {
        "mask.shape -> np.ones_like(mask).shape": "the same shape",
        "strict=True -> strict=False": "both lists hold three arrays",
    },
}
