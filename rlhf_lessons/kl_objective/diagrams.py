"""Diagrams of lesson 02."""

from collections.abc import Sequence

import numpy as np

from rlhf_lessons.diagram import Diagram, written
from rlhf_lessons.style import CURRENT, EXACT, PROXY, REFERENCE, Drawing, picture

_NAMES = ["response A", "response B", "response C"]


@picture
def kl_by_hand(p: Sequence[float], p_ref: Sequence[float]) -> Drawing:
    ratios = np.divide(p, p_ref)
    terms = np.multiply(p, np.log(ratios))
    page = Diagram("A KL divergence, one row at a time", 62)
    page.row(4, "", _NAMES, left=35, size=9.5)
    page.row(12, "policy", written(p), CURRENT, left=35)
    page.row(20, "reference", written(p_ref), REFERENCE, left=35)
    page.row(30, "policy ÷ reference", written(ratios), left=35)
    page.row(38, "log ratio", written(np.log(ratios), "+z.2f"), left=35)
    page.row(46, "policy × log ratio", written(terms, "+z.3f"), left=35)
    page.row(56, "the row's sum", [f"KL = {terms.sum():.3f}"], left=35, weight="bold")
    return page.figure, f"The log ratios, weighted by the policy, add up to {terms.sum():.2f}."


@picture
def reweighting(p_ref: Sequence[float], rewards: Sequence[float], beta: float) -> Drawing:
    factors = np.exp(np.divide(rewards, beta))
    products = np.multiply(p_ref, factors)
    best = written(products / products.sum(), ".3f")
    page = Diagram(f"From the reference to the optimum, at β = {beta:g}", 62)
    page.row(4, "", _NAMES, left=35, size=9.5)
    page.row(12, "reference", written(p_ref), REFERENCE, left=35)
    page.row(20, "reward", written(rewards), PROXY, left=35)
    page.row(30, "exp(reward / β)", written(factors, ".2f"), left=35)
    page.row(38, "times reference", written(products, ".2f"), left=35)
    page.row(46, "the row's sum", [f"Z = {products.sum():.2f}"], left=35)
    page.row(56, "divided by Z", best, EXACT, left=35, weight="bold")
    return page.figure, f"The optimum's probabilities are {', '.join(best)}."
