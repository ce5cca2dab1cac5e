"""Runs `translate` with an export, and an echo of its earlier answers in place of its model.

python replay.py ANSWERS --model EXPORT --to LANGUAGE --input FILE

The first run stores the model's answers in the file ANSWERS. The script names none of the project's
modules but the command, so it runs on whichever revision PYTHONPATH holds.
"""

import json
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import ctranslate2


def main(stored: Path) -> None:
    """Runs the command on the remaining arguments."""
    is_first = not stored.exists()
    answers = {} if is_first else json.loads(stored.read_text("utf-8"))

    class Echo(ctranslate2.Translator):
        def translate_batch(self, sources: list[list[str]], **settings: Any) -> list[Any]:
            keys = [f"{settings.get('num_hypotheses')} {' '.join(source)}" for source in sources]
            if is_first:
                results = super().translate_batch(sources, **settings)
                for key, result in zip(keys, results, strict=True):
                    answers.setdefault(key, [" ".join(tokens) for tokens in result.hypotheses])
            return [SimpleNamespace(hypotheses=list(map(str.split, answers[key]))) for key in keys]

    ctranslate2.Translator = Echo
    runpy.run_module("unmt_tf.translate", run_name="__main__")
    if is_first:
        stored.write_text(json.dumps(answers), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv.pop(1)))
