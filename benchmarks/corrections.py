"""Measures the loop of corrections, with real sentence pairs in the place of a translator.

python -m benchmarks.corrections --run DIR --to hsb --source FILE --target FILE --output DIR

The run must have a test set, and must not have been trained on the pairs.
"""

import argparse
import csv
import random
import time
from collections.abc import Sequence
from pathlib import Path

import regex

from data_prep.common.lines import read_lines, stored_lines
from data_prep.stages.parallel import segment_pairs
from data_prep.synthetic.phrase_based import aligned_lexicon
from unmt_tf import api
from unmt_tf.api.translation import load_for_a_command
from unmt_tf.storage.runs import stored_scores
from unmt_tf.translation.sentence_choice import most_instructive
from unmt_tf.translation.translator import find_model_or_export

_AMOUNTS = (500, 2000)
_TERMS, _CORRECTIONS, _NEW_SENTENCES = 100, 3, 5
_MIN_SHARE = 0.8  # of a word's uses in all the pairs, which one translation must have
_ALIGNED_PAIRS = 25_000
_WORD = regex.compile(r"\p{L}+")

Pairs = Sequence[tuple[str, str]]


class Loop:
    """A model, the direction that is corrected, and the pairs that stand for the translator."""

    def __init__(self, run: Path, to: str, pairs: Pairs, output: Path) -> None:
        self._run, self._to, self._pairs, self._output = run, to, pairs, output
        self._translator = load_for_a_command(find_model_or_export(run), None)
        self._pipeline = self._translator.pipeline
        self._direction = self._pipeline.direction_into(to)
        self._labels = [self._pipeline.languages[side] for side in self._direction]

    def suggest(self) -> None:
        """Compares the sentences of `suggest` with as many words of random ones."""
        sources = [source for source, _ in self._pairs]
        best = most_instructive(self._pipeline, self._direction, sources, max(_AMOUNTS))
        for amount in _AMOUNTS:
            chosen = [self._pairs[index] for index in best[:amount]]
            words, others = sum(len(source.split()) for source, _ in chosen), []
            print(f"{amount} sentences have {words} words")
            for pair in self._pairs:  # They are shuffled.
                others.append(pair)
                if (words := words - len(pair[0].split())) <= 0:
                    break
            self._learn(f"suggested-{amount}", chosen)
            self._learn(f"random-{amount}", others)

    def terms(self) -> None:
        """Corrects words that the lexicon gets wrong three times each, and tries new sentences."""
        pairs, stem_of = self._pairs[:_ALIGNED_PAIRS], aligned_lexicon.alignment_stem
        tokenizers = [self._pipeline.tokenizers[side] for side in self._direction]
        tokenized = [found for pair in pairs for found in segment_pairs(pair, tokenizers)]
        observed = aligned_lexicon.observed_translations(tokenized)[0]
        by_stem = aligned_lexicon.translations_by_stem(observed)
        lexicon, right = self._pipeline.lexicons[self._direction.source], {}
        for word in filter(str.isalpha, observed):
            [(stem, uses)] = (counts := by_stem[stem_of(word)]).most_common(1)
            is_common = observed[word].total() >= _CORRECTIONS + _NEW_SENTENCES
            is_wrong = stem.isalpha() and stem[:4] not in lexicon.translate(word)
            if is_common and is_wrong and uses >= _MIN_SHARE * counts.total():
                right[word] = stem[:5]
        uses_of: dict[str, list[tuple[str, str]]] = {word: [] for word in list(right)[:_TERMS]}
        for source, target in pairs:
            for word in uses_of.keys() & set(_WORD.findall(source.lower())):
                uses_of[word] += [(source, target)] * (right[word] in target.lower())
        taught = list(dict.fromkeys(p for uses in uses_of.values() for p in uses[:_CORRECTIONS]))
        trials = [
            (source, right[word])
            for word, uses in uses_of.items()
            for source, _ in [pair for pair in uses if pair not in taught][:_NEW_SENTENCES]
        ]
        after = load_for_a_command(find_model_or_export(self._learn("terms", taught)), None)
        for name, translator in (("before", self._translator), ("after", after)):
            outputs = translator.translate([source for source, _ in trials], self._to)
            count = sum(stem in out.lower() for (_, stem), out in zip(trials, outputs, strict=True))
            print(f"{len(uses_of)} words, {name}: right in {count} of {len(trials)} new sentences")

    def marks(self) -> None:
        """Counts the words that the test set's reference lacks, among all and the least sure."""
        texts = {label: list(stored_lines(self._run / f"test.{label}")) for label in self._labels}
        for source, to in (self._labels, self._labels[::-1]):
            words = []
            outputs = self._translator.translate_with_confidence(texts[source], to)
            for found, reference in zip(outputs, texts[to], strict=True):
                known = set(_WORD.findall(reference.lower()))
                for start, end, probability in found.words:
                    is_lacked = found.text[start:end].lower() not in known
                    words.append((probability, is_lacked, (start, end) in found.doubtful))
            words.sort(key=lambda word: word[0])
            parts = {"all": words, "the least sure tenth": words[: len(words) // 10]}
            for name, part in (parts | {"marked": [word for word in words if word[2]]}).items():
                lacked = sum(word[1] for word in part) / max(len(part), 1)
                print(
                    f"{source}-{to}, {name}: {len(part)} words, {lacked:.1%} not in the reference"
                )

    def _learn(self, name: str, pairs: Pairs) -> Path:
        sheet, started = self._output / f"{name}.csv", time.monotonic()
        with open(sheet, "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([self._labels, *pairs])
        run = api.train(init=self._run, parallel=sheet, run=self._output / name)
        scores = {key: round(value["bleu_tok_lc"], 2) for key, value in stored_scores(run).items()}
        print(f"{name}: {scores} in {time.monotonic() - started:.0f} s", flush=True)
        return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("run", "source", "target", "output"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--to", required=True)
    parser.add_argument("--parts", default="marks,suggest,terms")
    flags = parser.parse_args()
    lines = zip(read_lines(flags.source), read_lines(flags.target), strict=True)
    pairs = [pair for pair in dict(lines).items() if all(pair)]
    random.Random(0).shuffle(pairs)
    flags.output.mkdir(parents=True, exist_ok=True)
    loop = Loop(flags.run, flags.to, pairs, flags.output)
    for part in flags.parts.split(","):
        getattr(loop, part)()


if __name__ == "__main__":
    main()
