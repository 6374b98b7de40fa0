"""Known mistakes in lesson 12."""

import numpy as np

from rlhf_course.core.inputs import Array, Ints
from rlhf_course.notebook.checking.kinds import Mistakes

from .solutions import (
    AGREEMENT,
    BEST_ACCURACY,
    clustered_error,
    couples,
    prompt_folds,
    prompt_totals,
    rater_agreement,
    tally,
    win_table,
)

RATERS = Mistakes()


@RATERS.mistake(
    "letting a rater agree with themselves",
    "A couple is two different people. How many couples can three people form?",
)
def with_themselves(counts: Ints) -> float:
    return float((counts**2).sum() / (counts.sum(axis=1) ** 2).sum())


@RATERS.mistake(
    "averaging each row's own rate",
    "A row with more raters holds more couples. Count over all the rows, then divide.",
)
def mean_of_the_rows(counts: Ints) -> float:
    return float(np.mean(couples(counts).sum(axis=1) / couples(counts.sum(axis=1))))


@RATERS.mistake(
    "the fraction of votes that side with the majority",
    "Each vote helped to make that majority, which inflates the fraction. Compare votes two by two.",
)
def with_the_majority(counts: Ints) -> float:
    return float(counts.max(axis=1).sum() / counts.sum())


@RATERS.mistake(
    "the fraction of rows that are unanimous",
    "When raters split two to one, one of their couples still agrees.",
)
def unanimous(counts: Ints) -> float:
    return float(np.mean(counts.max(axis=1) == counts.sum(axis=1)))


@RATERS.mistake(
    "leaving out the ties",
    "Two raters who both call a tie agree, and one who does not disagrees with them.",
)
def two_columns(counts: Ints) -> float:
    return rater_agreement(counts[:, :2])


CEILING = Mistakes()
CEILING.value(
    "counting only the raters who agree on the better response",
    "Two raters who both err also agree.",
    (0.64, BEST_ACCURACY),
)
CEILING.value(
    "taking the raters' agreement as the reward model's limit",
    "It need not imitate a rater's errors. What if it never erred?",
    (AGREEMENT, AGREEMENT),
)
CEILING.value(
    "marking the reward model against the truth",
    "It is marked against a rater's vote, and the rater is sometimes wrong.",
    (AGREEMENT, 1.0),
)
CEILING.value(
    "a rater's agreement with the truth, not with another rater",
    "The second rater errs too.",
    (0.8, BEST_ACCURACY),
)

ERROR_BAR = Mistakes()


@ERROR_BAR.mistake(
    "treating every mark as independent",
    "Add up a prompt's deviations before you square, so that they can reinforce each other.",
)
def independent(scores: Array, prompts: Ints) -> float:
    return float(scores.std() / np.sqrt(len(scores)))


@ERROR_BAR.mistake(
    "giving every prompt the same weight",
    "The accuracy is a mean over marks, so a prompt with more of them moves it more.",
)
def error_of_the_means(scores: Array, prompts: Ints) -> float:
    means = prompt_totals(scores, prompts) / prompt_totals(np.ones(len(scores)), prompts)
    return float(means.std() / np.sqrt(len(means)))


@ERROR_BAR.mistake(
    "summing the marks, not their deviations", "If every mark were 1, what should the error be?"
)
def uncentred(scores: Array, prompts: Ints) -> float:
    return float(np.linalg.norm(prompt_totals(scores, prompts)) / len(scores))


@ERROR_BAR.mistake("dividing by the number of prompts", "In the formula, M is the number of marks.")
def over_the_prompts(scores: Array, prompts: Ints) -> float:
    totals = prompt_totals(scores - scores.mean(), prompts)
    return float(np.linalg.norm(totals) / len(totals))


@ERROR_BAR.mistake(
    "dividing by M under the square root",
    "That is a standard deviation, which does not shrink as prompts are added. Where does 1/M stand?",
)
def divided_under_the_root(scores: Array, prompts: Ints) -> float:
    totals = prompt_totals(scores - scores.mean(), prompts)
    return float(np.sqrt(np.sum(totals**2) / len(scores)))


@ERROR_BAR.mistake("the variance", "A standard error has the same units as the marks.")
def variance(scores: Array, prompts: Ints) -> float:
    return clustered_error(scores, prompts) ** 2


@ERROR_BAR.variant(
    "correcting the variance by G / (G - 1), for G prompts",
    "That helps when prompts are few. The formula here leaves it out.",
    who="statsmodels",
)
def corrected(scores: Array, prompts: Ints) -> float:
    groups = len(set(prompts))
    return float(clustered_error(scores, prompts) * np.sqrt(groups / (groups - 1)))


WINS = Mistakes()


@WINS.mistake(
    "dropping the ties",
    "A tie is evidence that two chat models are close. Each side earns something.",
)
def ties_dropped(first: Ints, second: Ints, votes: Ints, models: int) -> Array:
    as_first = tally(first, second, [1, 0, 0], votes, models)
    return as_first + tally(second, first, [0, 1, 0], votes, models)


@WINS.mistake(
    "counting a tie as a whole win for each side",
    "Then a tie would weigh as much as two votes. The table should sum to the number of votes.",
)
def ties_as_two_wins(first: Ints, second: Ints, votes: Ints, models: int) -> Array:
    as_first = tally(first, second, [1, 0, 1], votes, models)
    return as_first + tally(second, first, [0, 1, 1], votes, models)


@WINS.mistake(
    "crediting a tie to the first chat model alone", "A tie goes in two places in the table."
)
def ties_to_the_first(first: Ints, second: Ints, votes: Ints, models: int) -> Array:
    as_first = tally(first, second, [1, 0, 0.5], votes, models)
    return as_first + tally(second, first, [0, 1, 0], votes, models)


@WINS.mistake(
    "a table of losses",
    "The row is the winner and the column the loser. A vote of 0 means that the first won.",
)
def losses(first: Ints, second: Ints, votes: Ints, models: int) -> Array:
    return win_table(first, second, votes, models).T


_WRITTEN_ONCE = (
    "`table[rows, columns] += x` writes once to a place that is listed twice. "
    "Loop, or look up `np.add.at`."
)


@WINS.mistake("counting a repeated match only once", _WRITTEN_ONCE)
def added_by_index(first: Ints, second: Ints, votes: Ints, models: int) -> Array:
    wins = np.zeros((models, models))
    wins[first, second] += np.array([1, 0, 0.5])[votes]
    wins[second, first] += np.array([0, 1, 0.5])[votes]
    return wins


@WINS.mistake("counting a repeated result only once", _WRITTEN_ONCE)
def each_result_once(first: Ints, second: Ints, votes: Ints, models: int) -> Array:
    first, second, votes = np.unique([first, second, votes], axis=1)
    return win_table(first, second, votes, models)


FOLDS = Mistakes()


@FOLDS.mistake(
    "dealing out the pairs",
    "That is the leak. Two pairs with the same prompt must get the same fold.",
)
def pairs_dealt(prompts: Ints, folds: int) -> Ints:
    return np.arange(len(prompts)) % folds


@FOLDS.mistake(
    "taking the fold from the id itself",
    "Nothing leaks, but if the ids were all even, a fold could be empty. Use each id's rank.",
)
def by_id(prompts: Ints, folds: int) -> Ints:
    return prompts % folds


@FOLDS.mistake(
    "dealing the prompts in the order in which they appear",
    "Nothing leaks, but shuffling the rows would change the folds. Deal the smallest id first.",
)
def by_first_sight(prompts: Ints, folds: int) -> Ints:
    first_seen = np.array([list(prompts).index(prompt) for prompt in prompts])
    return prompt_folds(first_seen, folds)


@FOLDS.mistake("one fold for each prompt", "Return one for each pair, by looking up its prompt.")
def one_for_each_prompt(prompts: Ints, folds: int) -> Ints:
    return np.arange(len(set(prompts))) % folds
