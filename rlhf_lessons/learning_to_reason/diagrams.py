"""Diagrams of lesson 15."""

from rlhf_lessons.diagram import INK, Diagram
from rlhf_lessons.style import BAD, CURRENT, GOOD, Drawing, picture


@picture
def scratchpad(problem: str, response: str) -> Drawing:
    digits, words = [int(digit) for digit in problem.split("+")], response.split()
    page = Diagram(f"One response to {problem}, token by token", 10 * len(words) + 2)
    totals = [0]
    for row, word in enumerate(words):
        if word == "wait":
            totals.pop()
            note, colour = f"take that back: the total is {totals[-1]} again", CURRENT
        elif word == "so":
            note, colour = f"stop: the answer is {totals[-1]}", GOOD
        else:
            digit = digits[len(totals) - 1]
            right = (totals[-1] + digit) % 5
            note, colour = f"{totals[-1]} + {digit} leaves {right}", INK
            if int(word) != right:
                note, colour = f"a slip: {note}", BAD
            totals.append(int(word))
        page.box(12, 5 + 10 * row, 18, 8, word, colour, family="monospace")
        page.text(25, 5 + 10 * row, note, ha="left")
    return page.figure, f"The response “{response}” gives the answer {totals[-1]}."
