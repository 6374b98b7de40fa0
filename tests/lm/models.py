"""Models small enough to build in a test, of two families. Their weights are random."""

import os

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the lm extra")
transformers = pytest.importorskip("transformers", reason="needs the lm extra")

from tokenizers import Tokenizer, models, pre_tokenizers, processors  # noqa: E402

from rlhf_course.real.language_model import LanguageModelPolicy  # noqa: E402
from rlhf_course.real.reward_model import RewardModel  # noqa: E402, F401

DEVICE = os.environ.get("RLHF_COURSE_DEVICE", "cpu")
"""Where every model in these tests runs."""

WORDS = ["<end>", "the", "film", "was", "very", "good", "bad", "<other>"]
END, GOOD = WORDS.index("<end>"), WORDS.index("good")
PROMPTS = ["the film was", "the", "the film was very very", "very"]

each_family = pytest.mark.parametrize("family", ["gpt2", "llama"])


def tiny_tokenizer():
    words = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "<other>"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token="<end>")


CHAT_WORDS = [*WORDS, "<first>", "<user>", "<assistant>", "<system>", "<turn>"]
FIRST, TURN = CHAT_WORDS.index("<first>"), CHAT_WORDS.index("<turn>")
TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}"
    "{% if m.role == 'tool' %}{{ raise_exception('no tools') }}{% endif %}"
    "<{{ m.role }}> {{ m.content }} <turn> {% endfor %}"
    "{% if add_generation_prompt %}<assistant> {% endif %}"
)


def chat_tokenizer(template=TEMPLATE):
    """It adds a first token, which its template writes too, and a turn has an end token of its own."""
    words = Tokenizer(models.WordLevel({word: i for i, word in enumerate(CHAT_WORDS)}, "<other>"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    words.post_processor = processors.TemplateProcessing("<first> $A", None, [("<first>", FIRST)])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=words,
        eos_token="<end>",
        bos_token="<first>",
        chat_template=template,
        extra_special_tokens=["<turn>"],
    )


def tiny_model(family="gpt2", seed=0, **settings):
    """In training mode and with heavy dropout, as a careless caller might hand it over."""
    shape = {
        "vocab_size": len(WORDS),
        "hidden_size": 16,
        "num_hidden_layers": 3,
        "num_attention_heads": 2,
        "max_position_embeddings": 32,
        "initializer_range": 0.2,
        "bos_token_id": END,
        "eos_token_id": END,
    }
    if family == "gpt2":
        shape["resid_pdrop"] = 0.5
    else:
        shape |= {"intermediate_size": 32, "num_key_value_heads": 1, "attention_dropout": 0.5}
    torch.manual_seed(seed)
    config = transformers.AutoConfig.for_model(family, **shape | settings)
    return transformers.AutoModelForCausalLM.from_config(config).train().to(DEVICE)


def tiny_policy(family="gpt2", seed=0, **settings):
    settings = {"max_tokens": 6, "device": DEVICE} | settings
    return LanguageModelPolicy(tiny_model(family, seed), tiny_tokenizer(), **settings)


def chat_policy(family="llama", template=TEMPLATE, **settings):
    model = tiny_model(family, vocab_size=len(CHAT_WORDS), eos_token_id=[END, TURN])
    settings = {"max_tokens": 6, "device": DEVICE} | settings
    return LanguageModelPolicy(model, chat_tokenizer(template), **settings)


def asked(text):
    return [{"role": "user", "content": text}]


def count_good(responses):
    return ((responses.tokens == GOOD) & responses.mask).sum(axis=1)


def array(tensor):
    return tensor.detach().cpu().numpy()


def ragged_batch(policy, repeats=3):
    responses = policy.sample(PROMPTS * repeats, np.random.default_rng(0))
    assert len(set(responses.mask.sum(axis=1))) > 2
    return responses


def read_alone(policy, responses, row):
    """Plain transformers on one unpadded text: its output, and the response's first column."""
    said = responses.prompts[row]
    said = said["prompt"] if isinstance(said, dict) else said
    if isinstance(said, str):
        prompt = policy.tokenizer(said)["input_ids"]
    else:
        prompt = policy.tokenizer.apply_chat_template(said, add_generation_prompt=True)["input_ids"]
    ids = prompt + responses.tokens[row, responses.mask[row]].tolist()
    ids = torch.tensor([ids], device=DEVICE)
    return policy.model(ids, output_hidden_states=True), ids[0], len(prompt)


def plain_logp(policy, responses):
    """What `evaluate` should give at a temperature of 1, by a plain forward pass on each row."""
    logp = np.zeros(responses.mask.shape)
    for row, real in enumerate(responses.mask):
        with torch.no_grad():
            output, ids, start = read_alone(policy, responses, row)
        table = output.logits[0, start - 1 : -1].log_softmax(dim=1)
        logp[row, real] = array(table.gather(1, ids[start:, None])[:, 0])
    return logp
