"""Keep a lesson's tuned model without overwriting an earlier one."""

import hashlib
import shutil
from pathlib import Path
from typing import Any


def keep(policy: Any) -> Path:
    """Save in a folder named after the weights, so that each different model is saved once."""
    digest = hashlib.sha256(repr(policy.identity()).encode()).hexdigest()[:6]
    folder = Path(f"my-model-{digest}")
    if not folder.exists():
        partial = folder.with_suffix(".partial")  # so that a stop leaves no half-saved model
        shutil.rmtree(partial, ignore_errors=True)
        policy.save(partial)
        partial.rename(folder)
    return folder
