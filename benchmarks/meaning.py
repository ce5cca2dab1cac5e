"""Measures how often a model keeps the meaning, by word lists that the model has never seen.

python -m benchmarks.meaning --run DIR

`evaluate` counts negations and number words by the words that the model learned, and so cannot see
those that it missed. The lists here were written by a language model, for measurement only.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import regex

from data_prep.common.lines import stored_lines
from unmt_tf.api.translation import load_for_a_command
from unmt_tf.evaluation.survival import Reader, Verdicts, verdicts
from unmt_tf.translation.translator import find_model_or_export

_NEGATIONS = {
    "en": r"not|\w+n['’]t|cannot|no|never|nothing|nobody|none|neither|nor|nowhere",
    "de": r"nichts?|kein\w*|nie|niemals|niemand\w*|nirgend\w+|nimmer\w*|weder|nein",
    "hu": r"nem|ne|sem|se|nincs\w*|sincs\w*|soha\w*|sose\w*|senki\w*|semmi\w*|sehol|mégsem",
    "dsb": r"nje(?!źel|b[jy]o|bjes|t\b)\w{2,}|njam\w+|njo[kc]\w*|nic|ně|nicht\w*|nigd\w+",
    "hsb": r"nje(?!dźel|bj[oe]|ch\b)\w{2,}|nim(a|am|aš|amy|aće|aja|a[tm]\wj)|noch\w+|nic|ně|ničo|"
    r"nichtó|ženje",
}
# The words for 2 to 12, and then for the values of _LARGER.
_LARGER = (15, 20, 30, 40, 50)
_SCALE = "(hundred|hundert|thousand|tausend)"  # Parts of larger numbers are not counted.
_NUMBERS = {
    "en": "two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty "
    "fifty",
    "de": "zwei drei vier fünf sechs sieben acht neun zehn elf zwölf fünfzehn zwanzig dreißig "
    "vierzig fünfzig",
    "hu": "két|kettő három négy öt hat hét nyolc kilenc tíz tizenegy tizenkét tizenöt húsz harminc "
    "negyven ötven",
    "dsb": r"dw(a|ě|ěma|eju) tś(i|o|ich|im|imi) styr(i|jo|ich|im|imi) pěś(ich|o)? šesć(ich|o)? "
    r"sedym(ich|o)? wósym(ich|o)? źewjeś(ich|o)? źaseś(ich|o)? jadnasćo dwanasćo pěśnasćo "
    r"dwaźasća tśiźasća styrźasća pěśźaset",
    "hsb": r"dw(aj|ě|ěmaj|eju) t[řr](i|o|och|om|omi) štyr(i|jo|joch|jom|jomi) pjeć(och|o)? "
    r"šěsć(och|o)? sydom wosom dźewjeć(och|o)? dźesać(och|o)? jědnaće dwanaće pjatnaće dwaceći "
    r"třiceći štyrceći pjećdźesat",
}


def _reader(language: str) -> Reader:
    negation = regex.compile(rf"(?i)\b(?:{_NEGATIONS[language]})\b")
    patterns = {
        str(value): regex.compile(rf"(?i)(?<![\w-]|{_SCALE} (\w+ )?)(?:{words})(?![\w-]| {_SCALE})")
        for value, words in zip((*range(2, 13), *_LARGER), _NUMBERS[language].split(), strict=True)
    }
    return Reader(
        lambda line: bool(negation.search(line)),
        lambda line: {value for value, pattern in patterns.items() if pattern.search(line)},
    )


def rates(
    sources: Sequence[str], outputs: Sequence[str], references: Sequence[str], source: str, to: str
) -> Verdicts:
    """Judges the `outputs` of translating from the language `source` into the language `to`."""
    return verdicts(sources, outputs, references, [_reader(source), _reader(to)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", type=Path, required=True, help="a run with a test set")
    run = parser.parse_args().run
    translator = load_for_a_command(find_model_or_export(run), None)
    texts = {label: list(stored_lines(run / f"test.{label}")) for label in translator.languages}
    for source, to in (translator.languages, translator.languages[::-1]):
        outputs = translator.translate(texts[source], to)
        for kind, passes in rates(texts[source], outputs, texts[to], source, to).items():
            print(f"{source}-{to} {kind}: {sum(passes.values())} of {len(passes)}")


if __name__ == "__main__":
    main()
