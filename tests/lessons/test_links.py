import re
import tomllib

import pytest

from rlhf_course.notebook.checking.catalogue import lessons
from tests.editions import LESSONS, ROOT, edition

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def local_links(text):
    return [link.split("#")[0] for link in re.findall(r"\]\((?!https?:|#)([^)\s]+)\)", text)]


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lesson_links_to_the_next_and_only_to_lessons(lesson):
    """A learner's folder holds the notebooks and nothing else."""
    cells = edition(lesson, "notebooks").cells
    links = local_links("\n".join(cell.source for cell in cells if cell.cell_type == "markdown"))
    assert set(links) <= {f"{name}.ipynb" for name in LESSONS}
    assert {f"{name}.ipynb" for name in LESSONS[LESSONS.index(lesson) + 1 :][:1]} <= set(links)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_links_lead_somewhere(page):
    links = local_links(page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_link_to_a_section_finds_its_heading(page):
    links = re.findall(r"\]\(([\w./-]*)#([\w-]+)\)", page.read_text(encoding="utf-8"))
    for name, anchor in links:
        text = (page.parent / (name or page.name)).read_text(encoding="utf-8")
        headings = re.findall(r"^#+ (.*)", text.lower(), re.M)
        assert anchor in [re.sub(r"[^\w -]", "", words).replace(" ", "-") for words in headings]


def test_troubleshooting_quotes_messages_that_the_course_prints():
    files = [ROOT / "course.py", *ROOT.glob("rlhf_*/**/*.py"), *ROOT.glob("tools/**/*.py")]
    source = "".join(file.read_text(encoding="utf-8") for file in files)
    page = (ROOT / "docs" / "studying.md").read_text(encoding="utf-8")
    quoted = re.findall("“(.*?)”", page.split("own messages.")[1])
    assert quoted and [words for words in quoted if words not in source] == []


@pytest.mark.parametrize("lesson", LESSONS)
def test_the_syllabus_gives_a_lessons_own_minutes_which_cover_its_exercises(lesson):
    (minutes,) = re.findall(r"about (\d+) minutes", edition(lesson).cells[0].source)
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert re.findall(rf"{lesson}\.ipynb\).*\| (\d+) \|", readme) == [minutes]
    assert sum(exercise.minutes for exercise in lessons()[lesson]) < int(minutes)


def test_the_readme_has_the_courses_parts_and_what_each_lesson_needs():
    parts = tomllib.loads((ROOT / "rlhf_lessons/course.toml").read_text(encoding="utf-8"))["parts"]
    _, *sections = (ROOT / "README.md").read_text(encoding="utf-8").split("\n### ")
    for part, section in zip(parts, sections, strict=True):
        assert section.splitlines()[0].endswith(part["title"])
        rows = re.findall(r"^\| \[(\d\d) .*\| ([\d, ]*) \| \d+ \|$", section, re.M)
        assert rows == [(each["number"], ", ".join(each["needs"])) for each in part["lessons"]]
    listed = [each["number"] for part in parts for each in part["lessons"]]
    assert listed == [name[:2] for name in LESSONS]
