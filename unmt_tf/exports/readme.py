"""Writes the README of an export, for whoever receives the folder."""

from pathlib import Path

import unmt_tf
from data_prep.common.text_tables import markdown_table
from unmt_tf.evaluation.baselines import BASELINE_TITLES, baselines_of
from unmt_tf.storage.exports import GLOSSARY, MEMORY, ExportCard

SAVED_MODEL_LIMITS = (
    "a SavedModel is for plain sentences only: it does not preserve layout, tags, addresses, "
    "placeholders, dates, numbers with spaces, accelerators, no-break spaces, quotation marks or "
    "all-capital text; it may end a sentence at an abbreviation, lose a sentence's closing mark or "
    "capital, or misplace an inverted mark or a Turkish capital; it takes no glossary or document; "
    "the default export, for CTranslate2, does all of that"
)
_GENERAL_CAVEAT = "expect rough translations with some wrong words, and have a person check them"

_README = """\
# A translator between {first} and {second}

unmt_tf {version} exported it. These are the weights of training step {step}, in {quantization},
chosen by {chosen_by}.

## Caveats

{caveats}

## Use

{use}
## Scores

{scores}

## What it holds of the training text

{stored_words}

{other_text}
"""

_CTRANSLATE_USE = """\
It needs Python 3.11 or later, and neither TensorFlow nor unmt_tf.

```
pip install -r requirements.txt
python translate.py {second} < source.txt > translation.txt
python translate.py {first} --glossary terms.csv --memory sentences.tmx --device cpu < source.txt
```

```python
from translate import translate  # with this folder on sys.path

print(translate(["One line for each sentence or paragraph."], to="{second}"))
```

Only the words change: indentation, tabs, tags, addresses, code and placeholders stay as they are. A
glossary is CSV or TSV, or has one `source target` pair per line. A term without a translation is
left as it is. A memory is TMX, XLIFF, CSV or TSV, and its sentences get their stored translations.

With unmt_tf installed, `unmt-tf translate --model FOLDER` also takes HTML, Markdown, SRT and PO
files, and `unmt-tf serve --model FOLDER` gives a web page and LibreTranslate's API.
"""

_SAVED_MODEL_USE = """\
It needs TensorFlow and tensorflow-text, and not unmt_tf.

```python
import tensorflow as tf
import tensorflow_text  # registers its ops

model = tf.saved_model.load("FOLDER")
found = model.signatures["to_{second}"](lines=tf.constant(["One plain sentence."]))
print(found["translations"].numpy()[0].decode())
```

The signatures `to_{first}` and `to_{second}` use beam search. `to_{first}_greedy` and
`to_{second}_greedy` are faster.

## What it leaves out

{limits}

The scores below were measured with those features, so this SavedModel may score lower.
"""


def write_ctranslate_readme(output: Path, card: ExportCard) -> None:
    """Writes `README.md` into the CTranslate2 export `output`."""
    _write_readme(output, _CTRANSLATE_USE, card)


def write_saved_model_readme(output: Path, card: ExportCard) -> None:
    """Writes `README.md` into the SavedModel `output`."""
    _write_readme(output, _SAVED_MODEL_USE, card)


def _write_readme(output: Path, use: str, card: ExportCard) -> None:
    first, second = card.languages
    text = _README.format(
        first=first,
        second=second,
        version=unmt_tf.__version__,
        step=card.step,
        quantization=card.quantization,
        chosen_by=card.chosen_by,
        caveats="\n".join(f"- {_sentence(caveat)}" for caveat in [*card.caveats, _GENERAL_CAVEAT]),
        use=use.format(first=first, second=second, limits=_sentence(SAVED_MODEL_LIMITS)),
        scores=_score_section(card),
        stored_words="\n".join(f"- {sentence}" for sentence in card.stored_words),
        other_text=_other_text(card),
    )
    (output / "README.md").write_text(text, "utf-8")


def _other_text(card: ExportCard) -> str:
    """Returns what the folder holds besides the model's words: a memory, a glossary or nothing."""
    held = []
    if card.memory_pairs:
        held.append(f"- `{MEMORY}` holds sentences and their translations: {card.memory_pairs:,}.")
    if card.glossary_terms:
        held.append(f"- `{GLOSSARY}` holds terms and their translations: {card.glossary_terms:,}.")
    if not held:
        return "The folder holds no line of the training text and no file path."
    return "\n\n".join(
        [
            "## Its own translations",
            "\n".join(held),
            "Anyone who has this folder can read these in full. They apply to every translation, "
            "and your own `--memory` and `--glossary` win over them. The scores above were "
            "measured without them.",
            "Apart from these, the folder holds no line of the training text and no file path.",
        ]
    )


def _sentence(caveat: str) -> str:
    """Returns a caveat with a full stop, and with a capital unless it opens with a label."""
    opens_with_label = caveat.partition(" ")[0].endswith(":")
    start = caveat[:1] if opens_with_label else caveat[:1].upper()
    return f"{start}{caveat[1:].removesuffix('.')}."


def _score_section(card: ExportCard) -> str:
    """Returns a table of each direction's test scores, with the baselines below the model."""
    if not card.scores:
        return (
            "There are none, because the model did not come from a finished run with a test set. "
            "`unmt-tf evaluate` scores it on yours, beside the untranslated source and "
            "word-by-word translation."
        )
    rows = [["Direction", "System", "BLEU", "chrF"]]
    for direction, scores in card.scores.items():
        baselines = {BASELINE_TITLES[key]: found for key, found in baselines_of(scores).items()}
        for system, found in {"this model": scores, **baselines}.items():
            rows.append([direction, system, f"{found['bleu']:.1f}", f"{found['chrf']:.1f}"])
    method = "These are sacreBLEU's scores on the run's test set, before the export."
    return f"{markdown_table(rows)}\n\n{method} Other text may score far lower."
