"""What lesson 18 needs to run TRL in a notebook. It needs the `lm` extra."""

import os
from collections.abc import Callable
from typing import Any

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # or TRL reports each run to its makers

import datasets
import transformers
from trl.trainer.dpo_trainer import DataCollatorForPreference

from rlhf_course import progress_bar
from rlhf_lessons.quick import sized

STEPS = sized(150, brief=10)

Rows = list[dict[str, Any]]


def hide_library_bars() -> None:
    transformers.logging.disable_progress_bar()
    datasets.disable_progress_bars()


class ProgressBar(transformers.TrainerCallback):
    """This course's progress bar, in place of TRL's printing."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.ticks = iter(progress_bar(range(1, state.max_steps)))

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        next(self.ticks, None)


def cut_to(max_tokens: int, pad_id: int) -> Callable[[Rows], Any]:
    """Make DPO's batches, without the end token that TRL adds to a response that was cut off."""
    collate = DataCollatorForPreference(pad_id)

    def collate_cut_off(rows: Rows) -> Any:
        for row in rows:
            for side in ("chosen_ids", "rejected_ids"):
                row[side] = row[side][:max_tokens]
        return collate(rows)

    return collate_cut_off
