"""Diagrams of lesson 16."""

from rlhf_lessons.diagram import Diagram
from rlhf_lessons.style import CURRENT, OLD, Drawing, picture


@picture
def lagging(lag: int, steps: int) -> Drawing:
    page = Diagram(f"A sampler that lags by {lag} steps", 62)
    page.text(20.5, 3, "time", ha="right")
    page.arrow((22, 3), (98, 3))
    versions = [f"v{step}" for step in range(steps)]
    sent = page.row(12, "trainer\nholds", versions, CURRENT, left=22)
    used = [versions[max(step - lag, 0)] for step in range(steps)]
    batches = page.row(38, "batch\nwritten by", used, OLD, left=22)
    for source, batch in zip(sent, batches[lag:], strict=False):
        page.arrow(source.bottom(), batch.top(), colour=OLD)
    page.row(52, "its lag", [str(min(step, lag)) for step in range(steps)], left=22)
    return page.figure, (
        f"Each column is one step. The trainer's weights take {lag} steps to come back as a batch, "
        f"so {versions[-1]} learns from responses that {used[-1]} wrote."
    )
