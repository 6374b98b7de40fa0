"""Record the replies with which lesson 00 opens: a base model's, and its tuned version's.

Run `python -m rlhf_lessons.start_here.record_replies` with the `lm` extra, and then build lesson 00.
"""

import json
from typing import Any

from .replies import FILE

PROMPT = "Suggest a name for my cat."  # the clearest contrast of six prompts, as the lesson says
BASE, TUNED = "HuggingFaceTB/SmolLM2-135M", "HuggingFaceTB/SmolLM2-135M-Instruct"
MAX_TOKENS = 60


def reply(name: str, *, chat: bool) -> dict[str, Any]:
    """The likeliest token at each step. A chat model gets the prompt in its own template."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer: Any = AutoTokenizer.from_pretrained(name)
    model: Any = AutoModelForCausalLM.from_pretrained(name, dtype="float32")
    text = PROMPT
    if chat:
        turn = {"role": "user", "content": PROMPT}
        text = tokenizer.apply_chat_template([turn], tokenize=False, add_generation_prompt=True)
    inputs = tokenizer(text, return_tensors="pt")
    output = model.generate(**inputs, do_sample=False, max_new_tokens=MAX_TOKENS)
    written = output[0, inputs.input_ids.shape[1] :]
    return {
        "model": name,
        "text": tokenizer.decode(written, skip_special_tokens=True),
        "ended": int(written[-1]) == tokenizer.eos_token_id,
    }


def main() -> None:
    replies = {"base": reply(BASE, chat=False), "tuned": reply(TUNED, chat=True)}
    record = {"prompt": PROMPT, "max_tokens": MAX_TOKENS, **replies}
    FILE.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
