import contextlib
import sys

import pytest

from rlhf_course.notebook.reading.running import Limits
from rlhf_staff import grading
from rlhf_staff.confinement import confined_runner


@pytest.fixture(scope="session")
def shared_runner(tmp_path_factory):
    place = tmp_path_factory.mktemp("runs")
    with confined_runner(Limits(), place, [], allow_unconfined=sys.platform == "win32") as runner:
        yield runner


@pytest.fixture(autouse=True)
def warm_workers(request, monkeypatch):
    """Starting a worker is most of a small class's time, so `grade` borrows the same ones."""
    if request.module.__name__.endswith("test_confinement"):
        return

    def borrowed(limits, *_):
        runner = request.getfixturevalue("shared_runner")
        runner.limits = limits
        return contextlib.nullcontext(runner)

    monkeypatch.setattr(grading, "confined_runner", borrowed)
