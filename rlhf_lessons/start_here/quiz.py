"""Quiz problems of lesson 00."""

import numpy as np
from numpy.random import Generator

from rlhf_course.core.bradley_terry import train_reward_model
from rlhf_course.core.probability import sigmoid
from rlhf_course.notebook.checking.problems import Line, Problem, choose, find_the_bug, table
from rlhf_lessons.cases import lengths

from .solutions import response_logp

_CHANCES = np.arange(1, 10) / 10


def padded_loss(rng: Generator) -> Problem:
    logp, real = -rng.integers(1, 30, (2, 4)) / 10, rng.choice([2, 3, 4], 2, replace=False)
    mask = lengths(*real, time=4)
    totals = np.array([row[:n].sum() for row, n in zip(logp, real, strict=True)])
    loss = -totals.sum() / real.sum()
    rows = {"response 1": logp[0], "response 2": logp[1]}
    return Problem(
        question="A padded batch holds these log-probabilities."
        f"{table('Position', rows)}Response 1 has {real[0]} real tokens and response 2 has "
        f"{real[1]}, with their end tokens. What is the next-token loss, the mean of "
        r"$-\log \pi$ over all the real tokens?",
        answer=loss,
        working=f"Without the padding, the rows sum to ${totals[0]:.1f}$ and ${totals[1]:.1f}$. "
        f"There are {real.sum()} real tokens, so the loss is "
        f"${-totals.sum():.1f} / {real.sum()} = {loss:.2f}$.",
        mistakes={
            "That counts the padding as tokens.": -logp.mean(),
            "That divides by all eight positions, padding included.": -totals.sum() / 8,
            "That is the mean over responses, and not over tokens.": -totals.mean(),
            "That is the mean log-probability, with no minus sign.": -loss,
        },
        oracle=lambda: -response_logp(logp, mask).sum() / mask.sum(),
    )


def imitated_error(rng: Generator) -> Problem:
    counts = rng.integers(5, 31, 4)
    wrong, right = counts[:2]
    chance = wrong / (wrong + right)
    texts = ["fact error end", "fact end", "error end", "filler end"]

    def fitted() -> float:
        # With two tokens to choose from, the next-token loss is the Bradley-Terry loss.
        drawn = np.repeat([[1.0], [0.0]], [wrong, right], axis=0)
        return float(sigmoid(train_reward_model(drawn, 1 - drawn, steps=40, lr=4)[0]))

    return Problem(
        question="These are all the demonstrations for one prompt. Each word is a token, and "
        f"“error” is a false claim.{table('Response', {'text': texts, 'times written': counts})}"
        "A model is trained on them until its next-token loss is as low as it can be. After "
        "“fact”, what probability does it give to “error”?",
        answer=chance,
        working="The loss is lowest when the model matches the writers' frequencies. They began "
        f"with “fact” {wrong + right} times, and “error” came next in {wrong} of those: "
        f"${wrong} / {wrong + right} = {chance:.2f}$.",
        mistakes={
            "Nothing in the loss says that the claim is false, so the model keeps it.": 0,
            "That is the probability of the whole response, and not of one token in it.": (
                wrong / counts.sum()
            ),
            "That is how often the claim is made at all, whatever comes before it.": (
                (wrong + counts[2]) / counts.sum()
            ),
        },
        oracle=fitted,
    )


_EXPECTED_REWARD = [
    Line(
        "factors = np.where(mask, probs, 1)",
        "gives the padding a factor of 1, which changes no product",
        {
            "factors = np.where(mask, probs, 0)": "gives every padded response probability 0",
            "factors = np.where(mask, 1, probs)": "keeps the padding and drops the real tokens",
        },
    ),
    Line(
        "p = factors.prod(axis=1)",
        "multiplies the probabilities of each response's tokens",
        {
            "p = factors.sum(axis=1)": "adds the tokens' probabilities, which should be multiplied",
            "p = factors.mean(axis=1)": "averages probabilities that should be multiplied",
        },
    ),
    Line(
        "terms = p * rewards",
        "weights each reward by its response's probability",
        {"terms = np.log(p) * rewards": "weights the rewards by log-probabilities"},
    ),
    Line(
        "expected = terms.sum()",
        "adds up the weighted rewards",
        {"expected = terms.mean()": "divides by 3, though the weights already sum to 1"},
    ),
]


def bug_in_the_expected_reward(rng: Generator) -> Problem | None:
    first, second, pad = rng.choice(_CHANCES, 3)
    probs = np.array([[1 - first, pad], [first, second], [first, 1 - second]])
    mask, rewards = lengths(1, 2, 2, time=2), rng.integers(-2, 5, 3)
    return find_the_bug(
        rng,
        "the expected reward of a policy that has just three responses, where a row of `probs` "
        "holds the probabilities of one response's tokens",
        _EXPECTED_REWARD,
        inputs={"probs": probs, "mask": mask.astype(int), "rewards": rewards},
        oracle=lambda: np.exp(response_logp(np.log(probs), mask)) @ rewards,
    )


def likelier_or_better(rng: Generator) -> Problem:
    short, long, p = int(rng.integers(2, 5)), int(rng.integers(6, 10)), rng.choice([0.4, 0.5, 0.6])
    totals = response_logp(np.full((2, long), np.log(p)), np.arange(long) < [[short], [long]])
    return choose(
        rng,
        f"A model gives one response, of {short} tokens, a log-probability of ${totals[0]:.2f}$. "
        f"It gives another, of {long} tokens, ${totals[1]:.2f}$. What does that tell you?",
        "The model is likelier to write the first. It says nothing of which is better.",
        "A log-probability says how often the model would write a response. Here every token is "
        "equally likely, and the longer response simply has more of them to pay for.",
        {
            "The first is the better response.": (
                "Likely is not the same as good. That is why we need a reward."
            ),
            "The model is likelier to write the second, since its number is larger in size.": (
                "Both numbers are negative, so the one nearer to 0 is the larger probability."
            ),
            "The model was less sure of each token in the second.": (
                "Divide each total by its number of tokens, and compare the two."
            ),
        },
        lambda: totals[0] > totals[1] and np.isclose(totals[0] / short, totals[1] / long),
    )


def wider_padding(rng: Generator) -> Problem:
    real, extra = int(rng.integers(2, 5)), int(rng.integers(2, 5))
    logp, mask = np.full((1, 6 + extra), -rng.choice([0.5, 1.0, 1.5])), np.arange(6 + extra) < real
    return choose(
        rng,
        f"A response has {real} real tokens. In a batch that is padded to 6 columns, a function "
        f"gives it a log-probability of ${logp[0, :6].sum():g}$. Padded to {6 + extra} columns, it "
        f"gets ${logp.sum():g}$. What does this show?",
        "The function adds up the padding too.",
        "The model never chose the padding. With the mask applied, the width of the batch makes no "
        "difference.",
        {
            "Nothing is wrong: longer responses are less likely.": (
                "The response is no longer than it was. Only the batch is wider."
            ),
            "The function leaves out the end token.": "That would give the same wrong number at both widths.",
            "The function should take a mean, and not a sum.": (
                "Probabilities multiply, so their logs add. The question is which entries to add."
            ),
        },
        lambda: np.isclose(
            response_logp(logp, mask[None])[0], response_logp(logp[:, :6], mask[None, :6])[0]
        ),
    )


KINDS = [padded_loss, imitated_error, bug_in_the_expected_reward, likelier_or_better, wider_padding]
