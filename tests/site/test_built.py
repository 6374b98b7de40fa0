"""A built site, read as files and in Chromium: two lessons in CI, and all of them by hand.

These tests share one module so that they share one worker, and so one build.
"""

import html
import json
import os
import re
import zipfile
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote, urldefrag, urljoin

import nbformat
import pytest
from playwright.sync_api import expect

import rlhf_course
from rlhf_course.notebook import notebooks
from rlhf_course.notebook.checking.catalogue import lesson_of, lessons
from rlhf_course.notebook.checking.problems import kinds, pose
from rlhf_course.notebook.display.picture import Picture
from rlhf_site import running
from rlhf_site.build import build_site
from rlhf_site.links import Addresses
from tests.browser.lab import browser
from tests.editions import EXERCISES, LESSONS, ROOT, edition, run
from tests.lessons.test_editions import everything_in, squeezed, telltales
from tests.site.serving import served, visitor

pytestmark = pytest.mark.browser
TWO = ["02_kl_objective", "04_ppo_clipping"]
CLIPPING = "lessons/04_ppo_clipping.html"
UNFOLD = "document.querySelectorAll('details').forEach(each => each.open = true)"


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("two", marks=pytest.mark.long),
        pytest.param("all", marks=pytest.mark.slow),
    ],
)
def site(request, tmp_path_factory):
    """The whole site uses the checkout's cache, so after `course.py site` nothing is redrawn."""
    folder, is_whole = tmp_path_factory.mktemp("site"), request.param == "all"
    out, cache = folder / "out", ROOT / ".site-cache" if is_whole else folder / "cache"
    names = LESSONS if is_whole else TWO
    with served(out) as address:
        said = list(build_site(ROOT, out, names, Addresses(address, "owner/name"), cache))
        pages = sorted(path.relative_to(out).as_posix() for path in out.rglob("*.html"))
        yield SimpleNamespace(
            out=out, cache=cache, address=address, said=said, pages=pages, lessons=names
        )


@pytest.fixture(scope="module")
def chromium():
    with browser() as context:
        yield context.browser


@pytest.fixture
def page(site, chromium):
    with visitor(chromium, site.address) as page:
        yield page


def text_of(site, name):
    return (site.out / name).read_text(encoding="utf-8")


def panels_in(text):
    return [json.loads(data) for data in re.findall(r'"application/json">(.*?)</script>', text)]


# The files


def test_the_build_warns_of_nothing_and_has_every_page(site):
    assert [line for line in site.said if re.search("WARNING|ERROR", line)] == []
    wanted = [f"docs/{path.stem}.html" for path in ROOT.glob("docs/*.md")]
    assert {*wanted, *(f"lessons/{name}.html" for name in site.lessons)} <= set(site.pages)
    reference = text_of(site, "reference.html")
    assert [
        name for name in rlhf_course.__all__ if f'id="rlhf_course.{name}"' not in reference
    ] == []
    assert text_of(site, "equations.html").count("<h2>") == len(site.lessons)


def test_every_link_leads_to_a_file_and_a_place_in_it(site):
    texts, dead = {name: text_of(site, name) for name in site.pages}, set()
    for name, text in texts.items():
        for link in set(re.findall(r'<(?!use )\w+ [^>]*?\b(?:href|src)="([^"]*)"', text)):
            if outside := re.match(r"https://github.com/owner/name/blob/HEAD/([^#]*)", link):
                assert (ROOT / outside[1]).exists()
            elif not re.match("https?:", link):
                path, place = urldefrag(urljoin(name, re.sub(r"\?[^#]*", "", link)))
                is_file = (site.out / unquote(path)).is_file()
                if not is_file or (place and f'id="{place}"' not in texts[path]):
                    dead.add((name, link))
    assert dead == set()


def readable(path):
    """All that a file says: as it is, with its markup and its escapes undone, and its panels."""
    if path.suffix == ".ipynb":
        return everything_in(notebooks.read(path))
    text = path.read_text(encoding="utf-8")
    # A formula stands for its TeX.
    plain = re.sub(r'<math alttext="([^"]*)".*?</math>', r"$\1$", text, flags=re.S)
    captions = json.dumps(panels_in(text), ensure_ascii=False)
    return html.unescape(text + re.sub(r"<[^>]*>", "", plain)) + captions


def test_no_worked_answer_is_anywhere_but_in_the_wheel(site):
    files = [path for path in site.out.rglob("*") if path.is_file()]
    texts = [path for path in files if path.suffix not in (".png", ".woff2", ".whl")]
    assert not [path for path in files if path.suffix in (".py", ".md", ".doctree", ".pickle")]
    said = {path.relative_to(site.out).as_posix(): squeezed(readable(path)) for path in texts}
    # A line that a lesson's own cell teaches may come up again in another lesson's answer.
    taught = squeezed(
        "".join(cell.source for name in LESSONS for cell in edition(name, "notebooks").cells)
    )
    leaks = [
        (name, exercise.id, piece)
        for exercise in EXERCISES
        for piece in telltales(exercise)
        if len(piece) > 20 or lesson_of(exercise) in site.lessons
        for name, text in said.items()
        if (len(piece) > 20 or lesson_of(exercise) in name)
        and piece in text
        and piece not in taught
    ]
    assert leaks == []
    # The search would find a line of code if it were there, highlighted as it is.
    assert squeezed("distances.append(p @ (logp - logp_old))") in said[CLIPPING]
    (wheel,) = site.out.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = [name for name in archive.namelist() if name.endswith(".ipynb")]
        assert [archive.read(name) for name in packed] == [
            (ROOT / "notebooks" / f"{name}.ipynb").read_bytes() for name in LESSONS
        ]


def test_the_search_index_knows_no_word_that_only_the_answers_use(site):
    index = json.loads(text_of(site, "searchindex.js").partition("(")[2].rstrip(");"))
    for name in site.lessons:
        number = index["docnames"].index(f"lessons/{name}")
        shown = readable(site.out / "lessons" / f"{name}.html").lower()
        words = [
            w
            for w, at in index["terms"].items()
            if number in (at if isinstance(at, list) else [at])
        ]
        assert len(words) > 200
        assert [word for word in words if word[:-2].lower() not in shown] == []  # words are stemmed


def test_nothing_of_the_builders_computer_is_published(site):
    places = [
        str(ROOT),
        str(site.cache),
        os.environ.get("RLHF_COURSE_DATA") or str(Path.home() / ".cache"),
    ]
    for name in site.pages:
        assert [place for place in places if place in text_of(site, name)] == [], name


def test_every_position_shows_what_the_notebooks_own_sliders_do(site, monkeypatch):
    from rlhf_course.notebook.display import widgets

    controls, shown, namespace = [], [], {"__name__": "__main__"}
    monkeypatch.setattr(widgets, "_show", lambda widget, text: controls.append(widget))
    monkeypatch.setattr(Picture, "show", lambda self, update=None: shown.append(self) or "place")
    for source in running.code_of(edition(TWO[1], "notebooks")):
        run(source, namespace)
        if controls:
            break
    (panel,) = panels_in(text_of(site, CLIPPING))
    advantage, epsilon = controls[0].children[:2]
    assert [each["start"] for each in panel["sliders"]] == [advantage.index, epsilon.index]
    for row, column in [(0, 4), (5, 0), (4, 1)]:
        advantage.index, epsilon.index = row, column
        name, title, caption = panel["frames"][row * len(epsilon.options) + column]
        assert (title, caption) == (shown[-1].title, shown[-1].description)
        assert (site.out / "pictures" / name).read_bytes() == shown[-1].png


def test_each_panel_is_live_or_is_named_as_a_picture(site):
    for name in site.lessons:
        text, code = (
            text_of(site, f"lessons/{name}.html"),
            running.code_of(edition(name, "notebooks")),
        )
        said = "".join(
            line for line in site.said if line.startswith(name) and "as pictures" in line
        )
        called = re.findall(r"^ *explore\(\s*(\w+)", "\n".join(code), re.M)
        assert sorted(called) == sorted(
            re.findall(r'data-panel="(\w+)"', text) + re.findall(r"`(\w+)`", said)
        )
        worked = [
            o
            for c in edition(name).cells
            if "worked" not in c.metadata.get("tags", [])
            for o in c.get("outputs", [])
        ]
        assert text.count("<figure") == sum("image/png" in o.get("data", {}) for o in worked), name
        assert "Type your prediction" not in text and "You predicted" not in text


def test_a_second_build_would_redraw_nothing(site):
    for name in TWO:
        assert running.cached(name, edition(name, "notebooks"), site.cache)


def test_a_download_is_the_learner_edition_under_one_more_cell(site):
    (wheel,) = site.out.glob("*.whl")
    for name in site.lessons:
        path = site.out / "notebooks" / f"{name}.ipynb"
        first, *rest = notebooks.read(path).cells
        assert f'"{site.address}{wheel.name}"' in first.source
        assert rest == edition(name, "notebooks").cells
        nbformat.validate(nbformat.read(path, 4))
        colab = f"https://colab.research.google.com/github/owner/name/blob/colab/{name}.ipynb"
        assert colab in text_of(site, f"lessons/{name}.html")


# In the browser

_SIDEWAYS = """() => {
    const allowed = "pre, .table-wrapper, .equation"
    const scrolls = e => e.scrollWidth > e.clientWidth + 1
        && /auto|scroll/.test(getComputedStyle(e).overflowX)
    const sticksOut = e => e.getBoundingClientRect().right > innerWidth + 1
    return [
        ...[document.documentElement].filter(e => e.scrollWidth > innerWidth),
        ...[...document.querySelectorAll("article *:not(math *, pre *, .table-wrapper *)")]
            .filter(e => sticksOut(e) || (scrolls(e) && !e.matches(allowed))),
    ].map(e => e.outerHTML.slice(0, 80) + e.textContent.slice(0, 80))
}"""
_UNTYPESET = """() => {
    const copy = document.querySelector("article").cloneNode(true)
    const bare = [...copy.querySelectorAll(".math:not(:has(math))")].map(e => e.textContent)
    copy.querySelectorAll("math, pre, code, .sig, script").forEach(e => e.remove())
    return [...bare, ...copy.textContent.match(/.{0,30}(\\$|\\\\[a-z]{2}|\\*\\*|```).{0,30}/g) ?? []]
}"""
_PICTURES = "Promise.all([...document.images].map(i => (i.loading = 'eager', i.decode())))"


def test_on_a_phone_every_page_loads_whole_is_typeset_and_fits(site, chromium):
    faults = {}
    with visitor(chromium, site.address, width=360) as page:
        for name in site.pages:
            page.goto(site.address + name)
            page.evaluate(
                f"async () => {{ {UNFOLD}; await {_PICTURES}; await document.fonts.ready }}"
            )
            faults[name] = page.evaluate(_SIDEWAYS) + page.evaluate(_UNTYPESET)
            if name.startswith("lessons/"):
                loaded = "[...document.fonts].filter(f => f.status == 'loaded').map(f => f.family)"
                assert "STIX Two Math" in str(page.evaluate(loaded))
    assert {name: found for name, found in faults.items() if found} == {}


@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 360)])
def test_axe_finds_nothing_serious(site, chromium, theme, width):
    axe, found = files("axe_playwright_python") / "axe.min.js", set()
    with visitor(chromium, site.address, width, color_scheme=theme) as page:
        for name in ["index.html", CLIPPING] if site.lessons == TWO else site.pages:
            page.goto(site.address + name)
            page.evaluate(UNFOLD)
            page.add_script_tag(path=axe)
            page.wait_for_timeout(300)  # for what scrolls to be made focusable
            for fault in page.evaluate(
                "axe.run({resultTypes: ['violations']}).then(r => r.violations)"
            ):
                if fault["impact"] in ("serious", "critical"):
                    found |= {(name, fault["id"], node["html"][:90]) for node in fault["nodes"][:3]}
    assert not found, "\n".join(map(str, sorted(found)))


def test_every_slider_changes_its_picture_from_the_keyboard(site, page):
    for name in ["index.html", *(f"lessons/{lesson}.html" for lesson in site.lessons)]:
        page.goto(site.address + name)
        page.evaluate(UNFOLD)
        figures, panels = page.locator("figure[data-panel]").all(), panels_in(text_of(site, name))
        for figure, panel in zip(figures, panels, strict=True):
            for slider, facts in zip(figure.locator("input").all(), panel["sliders"], strict=True):
                pictures = set()
                for key, label in [("Home", facts["labels"][0]), ("End", facts["labels"][-1])]:
                    slider.press(key)
                    expect(slider).to_have_attribute("aria-valuetext", label)
                    expect(figure).not_to_have_class(re.compile("waiting"))
                    pictures.add(figure.locator("img").get_attribute("src").rpartition("/")[2])
                assert len(pictures) == 2, (name, facts["name"])
            file, title, caption = panel["frames"][-1]
            assert figure.locator("img").get_attribute("src").endswith(file)
            assert figure.locator("img").get_attribute("alt") == title
            assert figure.locator("figcaption span").text_content() == caption


def test_pictures_load_when_they_are_needed(site, page):
    asked = []
    page.on("request", lambda sent: "/pictures/" in sent.url and asked.append(sent.url))
    page.goto(site.address + "index.html", wait_until="networkidle")
    assert len(asked) == 1


def test_without_scripts_the_first_picture_the_formulas_and_the_folds_work(site, chromium):
    with visitor(chromium, site.address, java_script_enabled=False) as page:
        page.goto(site.address + CLIPPING)
        picture = page.locator("[data-panel] img")
        expect(picture).to_be_hidden()
        page.locator(".reveal:has([data-panel]) > summary").click()
        expect(picture).to_be_visible()
        assert (
            picture.get_attribute("alt") == "One token's clipped objective, with A = -1 and ε = 0.2"
        )
        assert page.locator("[data-panel] .value").all_inner_texts() == ["-1", "0.2"]
        expect(page.locator(".equation").first).to_be_visible()


def test_a_prediction_and_each_hint_open_on_a_click(site, page):
    page.goto(site.address + CLIPPING)
    prediction, result = page.locator(".prediction").first, page.locator(".reveal").first
    expect(result.get_by_text("The answer is (c).")).to_be_hidden()
    prediction.get_by_role("button", name="Far too much").click()
    expect(prediction.get_by_role("status")).to_have_text("You predicted (a). The answer is (c).")
    expect(result.locator("img")).to_be_visible()
    expect(page.locator(".explanation").nth(1)).to_be_hidden()

    exercise = lessons()[TWO[1]][0]
    box = page.locator(f"#exercise-{exercise.id}")
    for number, hint in enumerate(exercise.hints, 1):
        expect(box.get_by_text(hint)).to_be_hidden()
        box.get_by_text(f"Hint {number} of").click()
        expect(box.get_by_text(hint)).to_be_visible()


_ANSWER = """(problem, texts) => texts.map(text => {
    problem.querySelector("input").value = text
    problem.querySelector("button").click()
    return problem.querySelector(".verdict").textContent
})"""


def test_the_quiz_marks_as_the_notebook_does(site, page):
    for name in site.lessons:
        page.goto(f"{site.address}lessons/{name}.html")
        assert page.locator(".exercise").count() == len(lessons()[name])
        assert page.locator(".exercise :is(.exercise, h2, .prediction)").count() == 0
        assert page.locator(".problem").count() >= 2
        for problem in page.locator(".problem").all():
            number, prefix = (problem.get_attribute(f"data-{key}") for key in ("number", "lesson"))
            (group,) = (group for lesson, group in kinds().items() if lesson.startswith(prefix))
            posed = pose(group[int(number) % len(group)], int(number))
            slips = [posed.written(value) for value in posed.mistakes.values()]
            *wrong, blank, junk = problem.evaluate(_ANSWER, [*slips, "", "<b>1/0"])
            for verdict, sentence in zip(wrong, posed.mistakes, strict=True):
                assert verdict.startswith("Not yet. " + re.split(r"[$`*]", sentence)[0])
            assert blank == junk and blank.startswith("Give")
            expect(problem.locator(".working > p").first).to_be_hidden()
            problem.locator("input").fill(posed.written(posed.answer))
            problem.locator("input").press("Enter")
            expect(problem.locator(".verdict")).to_have_text("Right.")
            expect(problem.locator(".working > p").first).to_be_visible()


def test_search_the_glossary_and_next_lead_where_they_should(site, page):
    page.goto(site.address + CLIPPING)
    page.get_by_role("link", name="trust region", exact=True).click()
    expect(page.locator("tr:target")).to_contain_text("The policies near enough")
    page.get_by_placeholder("Search").fill("advantage")
    page.get_by_placeholder("Search").press("Enter")
    excerpt = page.locator("#search-results li", has_text="04 · PPO clipping").first
    expect(excerpt).to_contain_text("Their advantages", timeout=90_000)
    assert "\\" not in excerpt.text_content()
    page.locator("#search-results").get_by_role("link", name="04 · PPO clipping").first.click()
    page.locator("a.prev-page").click()
    page.wait_for_url(f"**/{site.lessons[site.lessons.index(TWO[1]) - 1]}.html")
    page.locator("a.next-page").click()
    page.wait_for_url(f"**/{CLIPPING}")


def test_a_figure_opens_full_screen_with_its_sliders_and_comes_back(site, page):
    page.goto(site.address + "index.html")
    page.get_by_role("button", name="Full screen").click()
    picture = page.locator("dialog img")
    assert picture.bounding_box()["width"] > 1200
    before = picture.get_attribute("src")
    page.locator("dialog input").press("ArrowLeft")
    expect(picture).not_to_have_attribute("src", before)
    page.get_by_role("button", name="Close").click()
    expect(page.locator("article").get_by_role("button", name="Full screen")).to_be_focused()
    assert page.evaluate("document.fullscreenElement") is None


def test_the_equations_print_on_one_sheet(site, page):
    page.goto(site.address + "equations.html")
    for paper in ("A4", "Letter"):
        margin = dict.fromkeys(["top", "right", "bottom", "left"], "1cm")
        assert 1 <= len(re.findall(rb"/Type /Page\b", page.pdf(format=paper, margin=margin))) <= 2
