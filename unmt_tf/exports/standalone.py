"""What lets a CTranslate2 export run alone: its script, the code that it imports, and a README."""

import ast
import importlib
import importlib.metadata
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import unmt_tf
from data_prep.common.text_tables import markdown_table

_SCRIPT = "unmt_tf.exports.ctranslate_script"
_OURS = ("data_prep", "unmt_tf")
# The copies get a package of their own, so that they never hide an installed unmt_tf.
_RUNTIME = "unmt_runtime"
_OUR_IMPORT = re.compile(rf"(?m)^from (?=(?:{'|'.join(_OURS)})\b)")
_README = """\
# A translator between {first} and {second}

unmt_tf {version} trained it on monolingual text. These are the weights of step {step}, in
{quantization}, chosen by {chosen_by}.

## Use

It needs Python 3.11 or later, and neither TensorFlow nor unmt_tf.

```
pip install -r requirements.txt
python translate.py {second} < source.txt > translation.txt
python translate.py {first} --glossary terms.csv --device cpu < source.txt
```

```python
from translate import translate  # with this folder on sys.path

print(translate(["One line for each sentence or paragraph."], to="{second}"))
```

Only the words change: indentation, tabs, tags, addresses, code and placeholders stay as they are. A
glossary has `source target` a line, or is CSV or TSV; a term alone on its line is not translated.

With unmt_tf installed, `unmt-tf translate --model FOLDER` also takes HTML, Markdown, SRT and PO
files, and `unmt-tf serve --model FOLDER` gives a web page and LibreTranslate's API.

## Scores

{scores}

## Caveats

{caveats}
"""
_CAVEAT = "Expect rough translations, with some wrong words. Have a person check what matters."


def write_code(output: Path, more_requirements: Sequence[str]) -> None:
    """`translate.py`, each module of ours that it needs, and `requirements.txt`."""
    waiting, copied, needed = [_SCRIPT], set(), set(more_requirements)
    while waiting:
        name = waiting.pop()
        package = name.partition(".")[0]
        if package not in _OURS:
            needed |= {package} - sys.stdlib_module_names
        elif name not in copied:
            copied.add(name)
            source = Path(str(importlib.import_module(name).__file__)).read_text("utf-8")
            path = Path("translate") if name == _SCRIPT else Path(_RUNTIME, *name.split("."))
            (output / path).parent.mkdir(parents=True, exist_ok=True)
            code = _OUR_IMPORT.sub(f"from {_RUNTIME}.", source)
            (output / path.with_suffix(".py")).write_text(code, "utf-8")
            waiting += _imported_modules(source)
    (output / "requirements.txt").write_text("".join(_requirements(needed)))


def _imported_modules(source: str) -> Iterator[str]:
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            if node.module.startswith(_OURS) and _is_package(node.module):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)
            else:
                yield node.module


def _is_package(name: str) -> bool:
    return hasattr(importlib.import_module(name), "__path__")


def _requirements(packages: Iterable[str]) -> Iterator[str]:
    """From the release that wrote the export, up to the next major one."""
    distributions = importlib.metadata.packages_distributions()
    for name in sorted(distributions[package][0] for package in packages):
        major, minor, *_ = importlib.metadata.version(name).split(".")
        yield f"{name}>={major}.{minor},<{int(major) + 1}\n"


def write_readme(output: Path, card: Mapping[str, Any]) -> None:
    """`card` is the content of `export.json`."""
    first, second = card["languages"]
    fields = {
        "first": first,
        "second": second,
        "version": unmt_tf.__version__,
        "scores": _scores(card["scores"]),
        "caveats": "\n".join(f"- {caveat}" for caveat in [*card["caveats"], _CAVEAT]),
    }
    (output / "README.md").write_text(_README.format_map({**card, **fields}), "utf-8")


def _scores(scores: Mapping[str, Any]) -> str:
    if not scores:
        return "None: the model came without a finished run that had a test set."
    rows = [["Direction", "BLEU", "chrF", "BLEU, word by word"]]
    for direction, found in scores.items():
        figures = found["bleu"], found["chrf"], found["word_by_word"]["bleu"]
        rows.append([direction, *(f"{figure:.1f}" for figure in figures)])
    method = (
        "By sacreBLEU on the run's test set, before the export. Other text may score far lower."
    )
    return f"{markdown_table(rows)}\n\n{method}"
