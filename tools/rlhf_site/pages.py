"""The pages around the lessons: the front page, the sheet of equations and the manual."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from rlhf_course.notebook.checking.catalogue import lessons as catalogue
from rlhf_course.notebook.reading.sheets import choose_lessons

from .figures import Figures
from .lesson import Lesson
from .links import Links
from .markup import blocks, box, raw, template

_FRONT = Path(__file__).with_name("front.toml")
_COURSE = files("rlhf_lessons") / "course.toml"


def _paths(wanted: Sequence[dict[str, Any]], lessons: Sequence[Lesson]) -> Iterator[dict[str, Any]]:
    built = {lesson.name: lesson for lesson in lessons}
    for path in wanted:
        names = choose_lessons(path.get("lessons", [])) or list(catalogue())
        if set(names) <= built.keys():
            hours = max(1, round(sum(built[name].minutes for name in names) / 60))
            yield path | {"lessons": [built[name] for name in names], "hours": hours}


def _parts(wanted: Sequence[dict[str, Any]], lessons: Sequence[Lesson]) -> Iterator[dict[str, Any]]:
    """Each part's lessons that were built, with what they need. Private lessons come last."""
    left = {lesson.name[:2]: lesson for lesson in lessons}
    for number, part in enumerate(wanted, 1):
        listed = (each for each in part["lessons"] if each["number"] in left)
        if rows := [(left.pop(each["number"]), each["needs"]) for each in listed]:
            yield {"title": f"{number}. {part['title']}", "rows": rows}
    if left:
        yield {"title": "More lessons", "rows": [(lesson, []) for lesson in left.values()]}


def _figure(wanted: dict[str, str], lessons: Sequence[Lesson], figures: Figures) -> str:
    panels = [
        (panel["name"] != wanted["panel"], place, number)
        for place, lesson in enumerate(lessons)
        for number, panel in enumerate(lesson.run.panels)
    ]
    if not panels:
        return ""
    is_another, place, number = min(panels)
    lesson = lessons[place]
    credit = f"Every position is a run of the code in [lesson {lesson.name[:2]}](lessons/{lesson.name}.md)."
    words = credit if is_another else f"{wanted['words']} {credit}"
    return blocks(figures.panel(lesson.run, number), box("aside", words))


def front(lessons: Sequence[Lesson], manual: Sequence[str], figures: Figures, links: Links) -> str:
    wanted = tomllib.loads(_FRONT.read_text(encoding="utf-8"))
    course = tomllib.loads(_COURSE.read_text(encoding="utf-8"))
    paths = list(_paths(course["paths"], lessons))
    return template(
        "index.md",
        lessons=lessons,
        parts=list(_parts(course["parts"], lessons)),
        manual=manual,
        figure=_figure(wanted["figure"], lessons, figures),
        paths=raw(template("paths.html", paths=paths)) if paths else "",
        repository=links.addresses.repository,
    )


def equations(lessons: Sequence[Lesson], links: Links) -> str:
    parts = [
        blocks(f"## [{lesson.title}](/lessons/{lesson.name}.md)", links.mended(text, "notebooks"))
        for lesson in lessons
        if (text := lesson.section("Key equations"))
    ]
    opening = "These print on one sheet. The [glossary](/docs/glossary.md) names each symbol."
    return blocks("# Key equations", box("aside unprinted", opening), *parts)


def manual(links: Links) -> dict[str, str]:
    """Every page of docs/, by its path without the suffix, and first those that the README lists."""
    readme = (links.root / "README.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| \[.*?\]\((docs/[^)#]+)\)", readme, re.M)
    found = sorted(
        path.relative_to(links.root).as_posix() for path in links.root.glob("docs/**/*.md")
    )
    return {
        name.removesuffix(".md"): links.mended(
            (links.root / name).read_text(encoding="utf-8"), name.rpartition("/")[0]
        )
        for name in [*listed, *found]
        if name in found
    }
