"""Two real models' replies to one prompt, as `record_replies` recorded them."""

import json
import textwrap
from pathlib import Path

FILE = Path(__file__).with_name("replies.json")


def show_saved_replies() -> None:
    saved = json.loads(FILE.read_text(encoding="utf-8"))
    print(f"Prompt: {saved['prompt']}")
    for kind in ("base", "tuned"):
        reply = saved[kind]
        print(f"\nThe {kind} model ({reply['model']}):")
        for line in filter(None, reply["text"].strip().splitlines()):
            print(textwrap.indent(textwrap.fill(line, 72), "    "))
        print("    [it stopped here by itself]" if reply["ended"] else "    [we cut it off here]")
