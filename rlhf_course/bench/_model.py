"""The tiny language as a stock chat model, with the habits of real ones that trip trainers up.

Its pad is its end token, its prompts differ in length, it has dropout, and it often runs on.
"""

import hashlib

import numpy as np
import torch
from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from tokenizers.pre_tokenizers import WhitespaceSplit
from transformers import DynamicCache, PhiConfig, PhiForCausalLM, PreTrainedTokenizerFast

from ..core.inputs import Array, Ints
from ..core.probability import log_softmax
from ..training.policy import Responses
from ..world.language import END, MAX_TOKENS, N_PHRASES, NAMES, PROMPTS, mask_of
from ..world.world import World

END_WORD, _ROLES = "<end>", ("<user>", "<assistant>")
# A response's tokens keep the world's ids. The words after them occur only in prompts.
WORDS = tuple(dict.fromkeys([*NAMES[:END], END_WORD, *_ROLES, *" ".join(PROMPTS).split()]))
_TEMPLATE = (
    "{% for message in messages %}<{{ message.role }}> {{ message.content }}<end>{% endfor %}"
    "{% if add_generation_prompt %}<assistant>{% endif %}"
)
TEXTS = tuple(f"<user> {prompt}{END_WORD}<assistant>" for prompt in PROMPTS)

# These go in config.json, which a trainer copies.
MARK = "rlhf_course_bench"  # the reference's fingerprint
_ASKED = "rlhf_course_prompts"  # each prompt's ids
_STEPS, _SAMPLES = 200, 32
_RELUCTANCE = 4.5  # at which a quarter of the optimum's responses are cut off
_DROPOUT = 0.1


def tokenizer() -> PreTrainedTokenizerFast:
    words = Tokenizer(WordLevel({word: i for i, word in enumerate(WORDS)}))
    words.pre_tokenizer = WhitespaceSplit()
    words.add_special_tokens(list(_ROLES))
    return PreTrainedTokenizerFast(
        tokenizer_object=words, eos_token=END_WORD, pad_token=END_WORD, chat_template=_TEMPLATE
    )


def prompts_of(model: PhiForCausalLM) -> list[list[int]]:
    """Each prompt's ids. On a bench from release 0.1.0, a prompt is one token."""
    return getattr(model.config, _ASKED, [[len(NAMES) + row] for row in range(len(PROMPTS))])


def fingerprint(model: PhiForCausalLM) -> str:
    weights = torch.nn.utils.parameters_to_vector(model.parameters())
    return hashlib.sha256(weights.detach().numpy().tobytes()).hexdigest()[:16]


def _untrained() -> PhiForCausalLM:
    """Phi's output layer has a bias, with which to bar the prompts' words.

    A mask in `forward` would not do: TRL multiplies by that layer's weights itself.
    """
    config = PhiConfig(
        vocab_size=len(WORDS),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        hidden_act="gelu",
        initializer_range=0.1,
        max_position_embeddings=64,
        bos_token_id=None,
        eos_token_id=END,
        resid_pdrop=_DROPOUT,
        embd_pdrop=_DROPOUT,
    )
    setattr(config, _ASKED, tokenizer()(list(TEXTS))["input_ids"])
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        model = PhiForCausalLM(config)
    model.lm_head.bias.data[len(NAMES) :] = -1e4
    model.eval()
    return model


def _taught(rows: Ints, reluctance: float, rng: np.random.Generator) -> tuple[Responses, Array]:
    """Responses of the world's reference policy, and its probabilities before each token.

    `reluctance` is taken from the end token's logit. They are drawn at a higher temperature, to
    visit rare prefixes.
    """
    teacher, asked = World().reference_policy(), tuple(PROMPTS[row] for row in rows)
    tokens, wanted = np.full((len(rows), MAX_TOKENS), END), []
    for place in range(MAX_TOKENS):
        live = mask_of(tokens)
        logits = teacher.logits(Responses(asked, tokens, live))[:, place]
        wanted.append(logp := log_softmax(logits - reluctance * (np.arange(len(NAMES)) == END)))
        drawn = np.argmax(logp / 1.3 + rng.gumbel(size=logp.shape), axis=1)
        tokens[:, place] = np.where(live[:, place], drawn, END)
    return Responses(asked, tokens, mask_of(tokens)), np.exp(np.stack(wanted, axis=1))


@torch.enable_grad()
def reference(wordy: bool) -> PhiForCausalLM:
    """A model fitted to the world's reference policy. If `wordy`, it is slower to stop."""
    model, rng = _untrained(), np.random.default_rng(0)
    optimiser = torch.optim.Adam(model.parameters(), betas=(0.9, 0.99), fused=True)
    asked, rows = prompts_of(model), np.repeat(np.arange(len(PROMPTS)), _SAMPLES)
    starts = np.array([len(asked[row]) - 1 for row in rows])
    places = starts[:, None] + np.arange(MAX_TOKENS)  # where each token is predicted
    ids = np.array([asked[row] + [END] * (places.max() + 2 - len(asked[row])) for row in rows])
    for step in range(_STEPS):
        said, wanted = _taught(rows, _RELUCTANCE * wordy, rng)
        np.put_along_axis(ids, places + 1, said.tokens, axis=1)
        logits = model(torch.tensor(ids[:, :-1]), use_cache=False).logits[..., : len(NAMES)]
        logits = logits[np.nonzero(said.mask)[0], places[said.mask]]
        torch.nn.functional.cross_entropy(logits, logits.new_tensor(wanted[said.mask])).backward()
        optimiser.param_groups[0]["lr"] = 0.01 * (1 - step / _STEPS)
        optimiser.step()
        optimiser.zero_grad()
    setattr(model.config, MARK, fingerprint(model))
    model.config.pad_token_id = END  # only now, or the end token's embedding would not have learned
    model.generation_config.update(
        do_sample=True, top_k=0, max_new_tokens=MAX_TOKENS, pad_token_id=END
    )
    return model


@torch.no_grad()
def enumerated(model: PhiForCausalLM, prompt: list[int]) -> Array:
    """The log-probability of every response to one prompt, in the order of `every_response`.

    Each prefix is read once: its keys and values are handed on to its seven children.
    """
    ids, cache = torch.tensor([prompt]), DynamicCache()
    finished, prefixes = [], np.zeros(1)
    for length in range(MAX_TOKENS):
        if length:
            cache.batch_repeat_interleave(N_PHRASES)
            ids = torch.arange(N_PHRASES).repeat(len(ids))[:, None]
        logp = (
            model(ids, cache=cache, use_cache=True).logits[:, -1].double().log_softmax(-1).numpy()
        )
        finished.append(prefixes + logp[:, END])
        prefixes = (prefixes[:, None] + logp[:, :END]).ravel()
    return np.concatenate([*finished, prefixes])
