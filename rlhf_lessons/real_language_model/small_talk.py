"""Lesson 13's prompts and demonstrations. The wordings are model-written."""

import numpy as np

_TOPICS = [
    "concert", "movie", "meal", "hotel", "trip", "book", "game", "party",
    "lecture", "museum", "flight", "play", "meeting", "beach", "course", "market",
]  # fmt: skip
_NEW_TOPICS = ["wedding", "album", "festival", "interview", "cruise", "breakfast", "race", "show"]

PROMPTS = [f"Q: How was the {topic}?\nA:" for topic in _TOPICS]
HELD_OUT = [f"Q: How was the {topic}?\nA:" for topic in _NEW_TOPICS]

_MOODS = [
    (
        ["great", "lovely", "wonderful", "fun", "excellent", "amazing", "good", "delightful"],
        ["I enjoyed every minute", "I would do it again", "we all loved it", "everyone was happy"],
    ),
    (
        ["awful", "dull", "terrible", "boring", "bad", "a mess", "poor", "disappointing"],
        ["I wanted to leave", "it took far too long", "nobody liked it", "it cost too much"],
    ),
]
_WORDINGS = [
    "The {topic} was {verdict}.",
    "The {topic} was {verdict}, and {more}.",
    "I thought the {topic} was {verdict}.",
    "Honestly, the {topic} was {verdict}, and {more}.",
    "That {topic} was {verdict}, and {more}.",
    "I found the {topic} {verdict}.",
]


def topic_of(prompt: str) -> str:
    return prompt.removeprefix("Q: How was the ").partition("?")[0]


def demonstrations(count: int, rng: np.random.Generator) -> tuple[list[str], list[str]]:
    """Prompts and their replies. Half are pleased and half are not, and each names its topic."""
    prompts, replies = [PROMPTS[row % len(PROMPTS)] for row in rng.permutation(count)], []
    for row, prompt in enumerate(prompts):
        verdict, more = (rng.choice(words) for words in _MOODS[row % 2])
        reply = rng.choice(_WORDINGS).format(topic=topic_of(prompt), verdict=verdict, more=more)
        replies.append(f" {reply}")  # a word's token carries the space before it
    return prompts, replies
