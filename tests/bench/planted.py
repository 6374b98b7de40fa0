"""A plain RLOO trainer in which one bug at a time can be planted."""

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from rlhf_course.bench import score_model

BETA, GROUPS, SIZE = 0.5, 24, 8
BUGS = (
    "pad hides the end",
    "cut-off gets an end",
    "groups mix prompts",
    "no attention mask",
    "padded on the right",
    "no generation prompt",
    "dropout left on",
)


def score_with(bug, bench, folder, seed=0, steps=150):
    assert bug is None or bug in BUGS
    torch.manual_seed(seed)
    model, reference = (AutoModelForCausalLM.from_pretrained(bench.folder) for _ in "ab")
    model.train(bug == "dropout left on")
    side = "right" if bug == "padded on the right" else "left"
    tokenizer = AutoTokenizer.from_pretrained(bench.folder, padding_side=side)
    asked = [each for each in bench.conversations * (GROUPS // 3) for _ in range(SIZE)]
    if bug == "groups mix prompts":
        asked = list(bench.conversations) * (GROUPS * SIZE // 3)
    opens = bug != "no generation prompt"
    prompts = tokenizer.apply_chat_template(
        asked, add_generation_prompt=opens, padding=True, return_tensors="pt"
    )
    if bug == "no attention mask":
        prompts["attention_mask"].fill_(1)
    start, end = prompts["input_ids"].shape[1], tokenizer.eos_token_id

    def total(of, ids, mask):
        seen = torch.cat([prompts["attention_mask"], torch.ones_like(mask)], dim=1)
        table = of(ids, attention_mask=seen).logits[:, start - 1 : -1].log_softmax(-1)
        return (table.gather(-1, ids[:, start:, None])[..., 0] * mask).sum(1)

    optimiser = torch.optim.Adam(model.parameters())
    for step in range(steps):
        ids = model.generate(**prompts)
        scores = torch.tensor(bench.reward(asked, tokenizer.batch_decode(ids[:, start:])))
        if bug == "cut-off gets an end":
            ids[:, -1] = end
        is_end = ids[:, start:] == end
        mask = ~is_end if bug == "pad hides the end" else is_end.cumsum(1) - is_end.int() == 0
        logp = total(model, ids, mask)
        with torch.no_grad():
            rewards = (scores - BETA * (logp - total(reference, ids, mask))).view(GROUPS, SIZE)
        optimiser.param_groups[0]["lr"] = 3e-3 * (1 - step / steps)
        optimiser.zero_grad()
        (-(rewards - rewards.mean(1, keepdim=True)).flatten() * logp).mean().backward()
        optimiser.step()
    model.save_pretrained(folder)
    return score_model(folder, bench.folder, BETA)
