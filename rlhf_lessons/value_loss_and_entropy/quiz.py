"""Quiz problems of lesson 05."""

import numpy as np
from numpy.random import Generator

from rlhf_course.core.advantages import gae, shaped_rewards
from rlhf_course.notebook.checking.problems import Line, Problem, choose, find_the_bug, table


def second_return(rng: Generator) -> Problem:
    old, ref = -rng.integers(1, 9, (2, 3)) / 2
    score, beta = rng.choice([-3, -2, -1, 1, 2, 3, 4]), rng.choice([0.1, 0.2, 0.5])
    penalties = beta * (old - ref)
    rewards = np.array([0, 0, score]) - penalties
    given = {r"$\log \pi_\text{old}$": old, r"$\log \pi_\text{ref}$": ref}

    def oracle() -> float:
        real = np.ones((1, 3), dtype=bool)
        paid = shaped_rewards([score], [old], [ref], real, beta)
        return float(gae(paid, np.zeros((1, 3)), real, lam=1.0)[1][0, 1])

    return Problem(
        question=f"A response of three tokens scores ${score}$.{table('Token', given)}"
        rf"Each token pays its own KL penalty, with $\beta = {beta}$, and there is no discount. "
        "What is the second token's return, $G_2$?",
        answer=rewards[1:].sum(),
        working=r"Each token's reward is $-\beta$ times its log ratio, and the last also gets the "
        f"score.{table('Token', {'log ratio': old - ref, 'reward': rewards})}"
        f"The return sums the rewards from token 2 onwards: ${rewards[1:].sum():z.2f}$.",
        mistakes={
            "That is the token's own reward, without what follows it.": rewards[1],
            "That includes the first token's reward, which came earlier.": rewards.sum(),
            "That adds the penalties, where it should subtract them.": score + penalties[1:].sum(),
            "That leaves out the token's own reward.": rewards[2],
        },
        oracle=oracle,
    )


def first_advantage(rng: Generator) -> Problem:
    rewards, values = np.array([0, 0, rng.integers(-3, 5)]), rng.integers(-2, 5, 3)
    lam = rng.choice([0.2, 0.5, 0.8])
    deltas = rewards + np.append(values[1:], 0) - values
    second = deltas[1] + lam * deltas[2]
    first = deltas[0] + lam * second
    given, steps = (
        {"reward": rewards, "$V(s_t)$": values},
        {r"$\delta_t$": deltas, "$A_t$": np.array([first, second, deltas[2]])},
    )
    return Problem(
        question=f"A response ends after three tokens.{table('Token', given)}"
        rf"With $\gamma = 1$ and $\lambda = {lam}$, what advantage does GAE give the first token?",
        answer=first,
        working=r"The TD error is $\delta_t = r_t + V(s_{t+1}) - V(s_t)$, with a value of 0 after "
        rf"the end. Work from the right, with $A_t = \delta_t + {lam}\, A_{{t+1}}$."
        f"{table('Token', steps)}So $A_1 = {first:z.2f}$.",
        mistakes={
            r"That is the first TD error alone, as if $\lambda$ were 0.": deltas[0],
            r"That sums the TD errors in full, as if $\lambda$ were 1.": deltas.sum(),
            "That adds the next TD error, in place of the next advantage.": (
                deltas[0] + lam * deltas[1]
            ),
            "That is the critic's target: the advantage plus the value.": first + values[0],
        },
        oracle=lambda: gae([rewards], [values], [[True] * 3], 1.0, lam)[0][0, 0],
    )


_FIRST_ADVANTAGE = [
    Line(
        "v = values * mask",
        "clears the values on the padding",
        {"v = values": "lets the padding's value follow the last real token"},
    ),
    Line(
        "v_next = np.append(v[1:], 0)",
        "gives each token the value of the state after it",
        {"v_next = np.append(0, v[:-1])": "gives each token the value of the state before it"},
    ),
    Line(
        "deltas = (rewards + v_next - v) * mask",
        "finds each real token's TD error",
        {
            "deltas = (rewards + v - v_next) * mask": "subtracts the two values the wrong way round",
            "deltas = (rewards - v) * mask": "leaves out the next state's value",
        },
    ),
    Line(
        "weights = lam ** np.arange(len(v))",
        "gives the first TD error a weight of 1, and shrinks each later one",
        {
            "weights = lam ** np.arange(1, len(v) + 1)": "shrinks the token's own TD error too",
            "weights = lam * np.arange(len(v))": "multiplies where it should raise to a power",
        },
    ),
    Line(
        "advantage = (weights * deltas).sum()",
        "adds up the weighted TD errors",
        {"advantage = (weights * deltas).mean()": "averages the terms, which should be summed"},
    ),
]


def bug_in_gae(rng: Generator) -> Problem | None:
    rewards, values = np.array([0, rng.integers(1, 6), 0]), rng.choice([-2, -1, 1, 2, 3, 4], 3)
    mask, lam = np.array([True, True, False]), rng.choice([0.5, 0.8])
    return find_the_bug(
        rng,
        r"the first token's advantage by GAE, with $\gamma = 1$",
        _FIRST_ADVANTAGE,
        inputs={"rewards": rewards, "values": values, "mask": mask.astype(int), "lam": lam},
        oracle=lambda: gae([rewards], [values], [mask], 1.0, lam)[0][0, 0],
    )


def blind_critic(rng: Generator) -> Problem:
    length, score = int(rng.integers(3, 7)), int(rng.integers(2, 7))
    rewards, mask = score * np.eye(length)[-1:], np.ones((1, length), dtype=bool)
    return choose(
        rng,
        f"A response of {length} tokens earns {score} on its last token, and nothing before. The "
        r"critic is untrained, and says 0 everywhere. With $\gamma = 1$ and $\lambda = 0$, what "
        "does the first token learn from this score?",
        "Nothing: its advantage is 0.",
        r"At $\lambda = 0$ a token looks one step ahead, and trusts the critic for the rest. So the "
        "score reaches early tokens only once the critic has learned to expect it.",
        {
            f"All of it: its advantage is {score}.": (
                r"That is so at $\lambda = 1$, where a token gets the whole return."
            ),
            f"An equal part: its advantage is {score}/{length}.": (
                "GAE does not divide a score among the tokens. What is the first token's TD error?"
            ),
            f"The opposite: its advantage is −{score}.": (
                "The critic's value is subtracted, and here that is 0."
            ),
        },
        lambda: gae(rewards, 0 * rewards, mask, 1.0, 0.0)[0][0, 0] == 0,
    )


def expected_more(rng: Generator) -> Problem:
    score, gap = int(rng.integers(2, 8)), int(rng.integers(1, 4))
    return choose(
        rng,
        f"Before a response's last token, the critic expects {score + gap}. That token then earns "
        f"a reward of {score}. Before any whitening, what do the two updates do?",
        "The token becomes less likely, and the critic's estimate falls.",
        f"The advantage is the result less the expectation, which is −{gap}. The critic moves "
        f"towards the result.",
        {
            "The token becomes likelier, and the critic's estimate falls.": (
                "The reward is positive, but the policy follows the advantage. Was this better "
                "than expected?"
            ),
            "The token becomes less likely, and the critic's estimate rises.": (
                "The critic is fitted to what really happened."
            ),
            "Only the critic changes, since the error was its own.": (
                "The policy cannot tell a poor token from a hopeful critic. It follows the "
                "advantage either way."
            ),
        },
        lambda: np.allclose(gae([[score]], [[score + gap]], [[True]]), [[[-gap]], [[score]]]),
    )


KINDS = [second_return, first_advantage, bug_in_gae, blind_critic, expected_more]
