"""Everything between raw text and a model's ids, for both languages of a pair."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from data_prep.files import read_json, write_json
from data_prep.text.carry import fill_slots
from data_prep.text.casing import Casing
from data_prep.text.codec import Codec
from data_prep.text.glossary import Glossary
from data_prep.text.joint import JointCodec, is_joint
from data_prep.text.own_pieces import OwnPieces
from data_prep.text.segments import ends_sentence, equal_parts
from data_prep.text.tokenizers import TOKENIZERS, Tokenizer
from data_prep.text.tokens import detokenize, normalise

FORMAT = 1
_SETTINGS = "pipeline.json"


def saved_languages(folder: Path) -> list[str]:
    return read_json(folder / _SETTINGS, FORMAT)["languages"]


def load_codecs(folder: Path, languages: Sequence[str]) -> list[Codec]:
    load = JointCodec.load if is_joint(folder) else OwnPieces.load
    return [load(folder, language) for language in languages]


def _has_letter(token: str) -> bool:
    return any(map(str.isalpha, token))


@dataclass(frozen=True)
class TextPipeline:
    """A language is given by its index in `languages`."""

    languages: Sequence[str]
    codecs: Sequence[Codec]
    glossaries: Sequence[Glossary]  # out of each language
    max_tokens: int
    expansion: Sequence[int]  # into each language: about how many ids a source id becomes
    tokenizer: str = "plain"

    @functools.cached_property
    def tokenizers(self) -> list[Tokenizer]:
        return [TOKENIZERS[self.tokenizer](language) for language in self.languages]

    def split(self, line: str, language: int) -> list[list[str]]:
        """The tokens of each stretch of a raw line that is translated on its own."""
        tokenizer, longest = self.tokenizers[language], self.max_tokens
        segments = tokenizer.segments(tokenizer.tokenize(normalise(line)), longest)
        return [part for segment in segments for part in equal_parts(segment, longest)]

    def look_up(self, token: str, to: int) -> str:
        """The lexicon's translation, in the case that the model would write."""
        word, codec = self.glossaries[1 - to].translate(token), self.codecs[to]
        return codec.casing.forms.get(word, word) if codec.keeps_case else word

    def word_edges(self) -> NDArray[np.bool_]:
        """[ids, 2]: whether each id begins a word, and whether it ends one."""
        edges = np.ones((self.codecs[-1].ids.stop, 2), bool)
        for codec in self.codecs:
            own = [(piece[0] == " ", piece[-1] == " ") for piece in codec.pieces]
            edges[codec.first_id : codec.first_id + len(own)] = own
        return edges

    def needs_model(self, source: Sequence[str], to: int) -> bool:
        """Given no word that it knows, a model would make some up."""
        known = self.codecs[1 - to].spelling
        return any(_has_letter(token) and token.lower() in known for token in source)

    def without_model(self, source: Sequence[str], to: int) -> list[str]:
        return [self.look_up(token, to) if _has_letter(token) else token for token in source]

    def restore(
        self, output_ids: Sequence[int], source_ids: Sequence[int], carried: Sequence[str], to: int
    ) -> list[str]:
        """The tokens of a model's output, with the source's carried tokens in their slots."""
        translated = [self.look_up(token, to) for token in carried]
        return fill_slots(self.codecs[to].decode(output_ids), source_ids, translated)

    def join(self, outputs: Sequence[list[str]], sources: Sequence[list[str]], to: int) -> str:
        """One cased, detokenized line from the translations of a line's stretches."""
        tokens: list[str] = []
        for output, source in zip(outputs, sources, strict=True):
            if not detokenize(output):  # Leaving text untranslated beats losing it.
                output = source
            tokens += output
            # Corpora often lack final stops, and a model copies that habit.
            if ends_sentence(source[-1]) and output[-1][-1].isalnum():
                tokens.append(self.look_up(source[-1], to))
        first = next((letter for s in sources for t in s for letter in t if letter.isalpha()), "")
        codec = self.codecs[to]
        casing = Casing({}, codec.casing.openers) if codec.keeps_case else codec.casing
        return self.tokenizers[to].detokenize(casing.restore(tokens, not first.islower()))

    def word_by_word(self, line: str, to: int) -> str:
        """The translation that the lexicon alone gives: the baseline that a model must beat."""
        sources = self.split(line, 1 - to)
        return self.join(
            [[self.look_up(token, to) for token in each] for each in sources], sources, to
        )

    def save(self, folder: Path) -> None:
        content = {
            "format": FORMAT,
            "languages": list(self.languages),
            "max_tokens": self.max_tokens,
            "expansion": list(self.expansion),
            "tokenizer": self.tokenizer,
        }
        write_json(folder / _SETTINGS, content)
        for index, language in enumerate(self.languages):
            self.codecs[index].save(folder, language)
            self.glossaries[index].save(folder, language)

    def files(self, folder: Path) -> list[Path]:
        """Those that `save` writes."""
        own = [path for each in self.languages for path in folder.glob(f"*.{each}.*")]
        return [folder / _SETTINGS, *sorted(own), *sorted(folder.glob("vocabulary.*"))]

    @classmethod
    def load(cls, folder: Path) -> "TextPipeline":
        content = read_json(folder / _SETTINGS, FORMAT)
        languages = content["languages"]
        codecs = load_codecs(folder, languages)
        glossaries = [Glossary.load(folder, language) for language in languages]
        lengths = content["max_tokens"], content["expansion"]
        return cls(languages, codecs, glossaries, *lengths, content.get("tokenizer", "plain"))
