"""`rlhf-course grade` and `rlhf-course mark`."""

import hashlib
import secrets
import sys
from collections import defaultdict, deque
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm import tqdm

import rlhf_course
from rlhf_course.notebook.checking.catalogue import folder_of, kits
from rlhf_course.notebook.notebooks import CourseError
from rlhf_course.notebook.reading.results import results_of
from rlhf_course.notebook.reading.running import Limits, Runner
from rlhf_course.notebook.reading.sheets import Sheet, choose_lessons, read_sheet
from rlhf_course.notebook.start import run_lab

from .confinement import confined_runner
from .export import Summary, export
from .gradebook import FOLDER, Book, Record, age_of, open_book, succeeding
from .marking import Rulings, amend, guard_scores, marking_notebook, rubrics_of, written_answers
from .scratch import scratch_folder
from .senders import by_student
from .services.common import Student
from .students import ClassList, Index, Listed, recognise
from .submissions import Attempt, HandIn, digest_of, hand_in
from .uploads import Upload, uploads_in

_ALWAYS_AGAIN = ("timed out", "crashed", "not checked")  # these may be the machine's fault
_NEWS = {
    "newer": "Replaced by newer work",
    "older": "Not graded, since newer work was graded before",
    "removed": "Not graded, since you removed them",
}


@dataclass(frozen=True)
class Job:
    listed: Listed
    lesson: str
    attempt: Attempt


def _version() -> str:
    """Changes whenever a check might."""
    homes = {Path(rlhf_course.__file__).parent, Path(__file__).parent, *map(folder_of, kits())}
    sources = sorted(path for home in homes for path in home.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def graded(
    book: Book, jobs: Sequence[Job], seed: int, runner: Runner, workers: int
) -> Generator[tuple[Job, Sheet, Record], None, None]:
    """Yield records as they are ready. Few notebooks are in memory at any time."""
    settings = f"{_version()} {seed} {runner.limits.seconds}"

    def work(attempt: Attempt, sheet: Sheet, earlier: Record | None) -> Record:
        beside = [(name, digest_of(path)) for name, path in attempt.beside.items()]
        fingerprint = (
            f"{settings} {sheet.digest()} {hashlib.sha256(repr(beside).encode()).hexdigest()}"
        )
        if (
            earlier
            and earlier.fingerprint == fingerprint
            and not any(result.status in _ALWAYS_AGAIN for result in earlier.results.values())
        ):
            results = earlier.results
        else:
            # Never seed 0, which learners have seen.
            results = results_of(sheet, seed + 1, runner, attempt.beside)
        file = attempt.name, attempt.late, attempt.passed_over
        return Record(*file, fingerprint, results, attempt.digest, attempt.modified)

    waiting = deque(jobs)
    running: dict[Future[Record], tuple[Job, Sheet]] = {}
    with ThreadPoolExecutor(workers) as pool:
        try:
            while waiting or running:
                while waiting and len(running) < 2 * workers:
                    job = waiting.popleft()
                    sheet = read_sheet(job.attempt.path)
                    earlier = book.record(job.listed.student, job.lesson)
                    running[pool.submit(work, job.attempt, sheet, earlier)] = job, sheet
                # With no timeout, Windows would not notice a Ctrl-C here.
                for future in wait(running, 0.5, FIRST_COMPLETED).done:
                    yield *running.pop(future), future.result()
        finally:
            runner.limits.stop.set()
            pool.shutdown(cancel_futures=True)


def _program() -> str:
    """What the user types. A checkout does not put `rlhf-course` on the PATH."""
    script = Path(__file__).parents[1] / "course.py"
    here = script.exists() and script.parent.samefile(Path.cwd())
    return "python course.py" if here else "rlhf-course"


def _said(summary: Summary, out: Path) -> list[str]:
    counts = ", ".join(f"{count} {status}" for status, count in summary.statuses.most_common())
    lines = [f"Students: {len(summary.students)}. Notebooks: {counts}.", *summary.warnings]
    if summary.waiting:
        run = f'{_program()} mark "{out}"'
        lines.append(f"Answers waiting for a mark: {summary.waiting}. Run: {run}")
    if summary.held_back:
        names = "; ".join(summary.held_back)
        lines.append(
            f"Marks that are not final, and are held back: {len(summary.held_back)} ({names})."
        )
    files = " and ".join(summary.returns)
    return [*lines, f"See {out / 'class.html'}. To return, in the same folder: {files}."]


def _bar(total: int, label: str) -> tqdm:
    return tqdm(total=total, desc=label, unit="", mininterval=0.1 if sys.stderr.isatty() else 10)


def _refuse_if_empty(
    source: Path, owned: Mapping[Student, list[Upload]], scratch: Path, needs_a_lesson: bool
) -> None:
    if not owned:
        raise CourseError(
            f"{source} holds no submissions. It should have a folder for each student, "
            "or be a download from Canvas, Moodle, Blackboard or Brightspace."
        )
    faults = []
    for uploads in owned.values():
        if not needs_a_lesson or (files := hand_in(uploads, scratch)).attempts:
            return
        faults += files.faults
    raise CourseError("\n".join([f"{source} holds no lesson of this course.", *faults[:20]]))


def _read(
    owned: Mapping[Student, list[Upload]], senders: Mapping[Student, Listed], scratch: Path
) -> list[tuple[Listed, HandIn]]:
    handed = []
    with _bar(len(senders), "Reading") as progress:
        for student, listed in senders.items():
            files, delivery = hand_in(owned[student], scratch), listed.deliveries[-1]
            delivery.faults, delivery.extras = files.faults, files.extras[:6]
            delivery.unread = False
            listed.ungraded |= {lesson: each.name for lesson, each in files.attempts.items()}
            handed.append((listed, files))
            progress.update()
    return handed


def _hold_for_unusable(book: Book, listed: Listed, files: HandIn, due: Sequence[str]) -> None:
    """A file that cannot be read may be a newer version of a notebook that has been graded."""
    for lesson in due:
        if files.unusable and (record := book.record(listed.student, lesson)):
            (fault, new), old = files.unusable, record.origin
            is_dated = new.student.system == old.student.system and new.order and old.order
            if lesson in files.attempts:  # Canvas sends one submission, and the others all
                may_be_newer = is_dated and new.order > old.order and new.student.system != "canvas"
            else:
                may_be_newer = not is_dated or new.order > old.order
            if may_be_newer:
                book.keep(
                    listed, lesson, replace(record, rival=f"a file that was skipped ({fault})")
                )


def _newest(
    book: Book, jobs: Sequence[Job], news: dict[str, dict[str, None]], settled: bool
) -> list[Job]:
    """The jobs whose notebooks are no older than those that were graded before."""
    kept = []
    for job in jobs:
        earlier = book.record(job.listed.student, job.lesson)
        age = age_of(job.attempt, earlier) if earlier else "same"
        age = "newer" if settled and age != "same" else age
        news[age][job.listed.names[0].name] = None
        if not earlier or age in ("same", "newer"):
            kept.append(job)
            continue
        if age == "unclear":
            earlier = replace(earlier, rival=job.attempt.name, rival_digest=job.attempt.digest)
        book.keep(job.listed, job.lesson, earlier)
    return kept


def grade(
    source: Path,
    out: Path,
    *,
    lessons: Sequence[str],
    roster: Path | None,
    solutions: Path | None,
    seed: int | None,
    workers: int,
    limits: Limits,
    groups: Path | None = None,
    assignment: str = "",
    replacing: bool = False,
    columns: Sequence[str] = (),
    allow_unconfined: bool = False,
) -> list[str]:
    """Grade into `out`, adding to whatever was graded there before. Returns what to tell the user."""
    here, there = source.resolve(), out.resolve()
    if there.is_relative_to(here) or any(
        here.is_relative_to(there / n) for n in (FOLDER, "feedback")
    ):
        raise CourseError("the submissions are never changed, so --out must lie outside them")
    chosen, is_new = choose_lessons(lessons), not (there / FOLDER).exists()
    rubrics = {lesson: rubrics_of(lesson, solutions) for lesson in chosen}
    with ExitStack() as stack:
        scratch = stack.enter_context(scratch_folder())
        # A new folder is made only once there is something to put in it.
        old = None if is_new else stack.enter_context(open_book(out))
        class_list = old.class_list() if old else ClassList()
        class_list = class_list.updated(roster, groups, assignment, columns)
        index = Index(class_list.roster)
        owned, strays = by_student(uploads_in(source, scratch), source.is_file(), index.knows)
        _refuse_if_empty(source, owned, scratch, not chosen and not (old and old.get("due")))
        if roster:
            class_list.refuse_if_nobody_fits(owned, index)
        private = [source, out, Path.home(), *filter(None, [roster, groups])]
        runner = stack.enter_context(confined_runner(limits, scratch, private, allow_unconfined))
        book = old or stack.enter_context(open_book(out))
        senders = recognise(owned, book.students(), index)
        news: dict[str, dict[str, None]] = defaultdict(dict)
        news["removed"] = {student.name: None for student, each in senders.items() if each.removed}
        senders = {student: each for student, each in senders.items() if not each.removed}

        # From here on, a run that is stopped leaves a list of the work that it did not get to.
        book.put("unfinished", True)
        book.enrol(senders.values())
        book.put_class_list(class_list)
        stated = bool(chosen or book.get("due was stated"))
        due = sorted({*(book.get("due") or ()), *chosen})
        book.put_all({"due": due, "due was stated": stated})
        handed = _read(owned, senders, scratch)
        book.enrol(senders.values())
        sent = {lesson for _, files in handed for lesson in files.lessons}
        if not stated or not due:
            untouched = {lesson for _, files in handed for lesson in files.attempts}
            due = sorted({*due, *sent} or untouched)
        rubrics |= {lesson: rubrics_of(lesson, solutions) for lesson in due if lesson not in chosen}
        for lesson in due:
            book.add_lesson(lesson)
        if seed is None:
            seed = book.get("seed")
        seed = secrets.randbelow(10**6) if seed is None else seed
        book.put_all({"seed": seed, "due": due})

        jobs = [Job(s, n, a) for s, files in handed for n, a in files.attempts.items() if n in due]
        jobs = _newest(book, jobs, news, replacing)
        with (
            _bar(len(jobs), "Grading") as progress,
            closing(graded(book, jobs, seed, runner, workers)) as records,
        ):
            for job, sheet, record in records:
                record = succeeding(book.record(job.listed.student, job.lesson), record, replacing)
                written = written_answers(sheet)
                notebook = marking_notebook(
                    job.lesson, record.results, written, rubrics[job.lesson]
                )
                book.save(job.listed, job.lesson, record, written, notebook)
                progress.update()
        for listed, files in handed:
            _hold_for_unusable(book, listed, files, () if replacing else due)
        current = [f"{job.lesson}/{job.listed.student.key}" for job in jobs]
        unowned = [name for name in strays if name.lower().endswith(".ipynb")]
        book.put_all({"current": current, "unowned": unowned, "unfinished": False})
        summary = export(book, out)

    lines = [f"Skipped, since it is in no student's folder: {name}" for name in strays]
    if extra := sorted(sent.difference(due)):
        lines.append(f"Handed in but not due, so not graded: {', '.join(extra)}.")
    lines += [f"{what}: {'; '.join(news[age])}." for age, what in _NEWS.items() if news[age]]
    return [*lines, f"Graded {', '.join(due)} with seed {seed}.", *_said(summary, out)]


def mark(out: Path, launch: bool, rulings: Rulings | None = None) -> list[str]:
    """Apply any rulings, or else run Formgrader until it is stopped. Then write everything again."""
    if not (out / FOLDER / "gradebook.db").exists():
        raise CourseError(f"{out} holds no gradebook. Name the --out folder of `grade`.")
    with open_book(out) as book:
        said = amend(book, rulings) if rulings else []
        if book.get("unfinished") is not False:
            stopped = f"grading into {out} did not finish. Run `{_program()} grade` again."
            raise CourseError("\n".join([stopped, *said]))
        if rulings or not launch:
            return [*said, *_said(export(book, out), out)]
    print("Opening Formgrader. When you have finished, press Ctrl-C here twice.", flush=True)
    guard = f"--HTMLExporter.preprocessors={guard_scores.__module__}.{guard_scores.__name__}"
    run_lab(out / FOLDER, "--LabApp.default_url=/formgrader/gradebook", guard)
    with open_book(out) as book:
        return _said(export(book, out), out)
