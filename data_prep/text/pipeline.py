"""Everything between raw text and a model's ids, for both languages of a pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from data_prep.files import read_json, write_json
from data_prep.text.carry import fill_slots
from data_prep.text.codec import Codec
from data_prep.text.glossary import Glossary
from data_prep.text.segments import chunks, ends_sentence
from data_prep.text.tokens import detokenize, normalise, tokenize

FORMAT = 1
_SETTINGS = "pipeline.json"


def saved_languages(folder: Path) -> list[str]:
    return read_json(folder / _SETTINGS, FORMAT)["languages"]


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

    def split(self, line: str) -> list[list[str]]:
        """The tokens of each stretch of a raw line that is translated on its own."""
        return list(chunks(tokenize(normalise(line)), self.max_tokens))

    def needs_model(self, source: Sequence[str], to: int) -> bool:
        """Given no word that it knows, a model would make some up."""
        known = self.codecs[1 - to].spelling
        return any(_has_letter(token) and token.lower() in known for token in source)

    def without_model(self, source: Sequence[str], to: int) -> list[str]:
        translate = self.glossaries[1 - to].translate
        return [translate(token) if _has_letter(token) else token for token in source]

    def restore(
        self, output_ids: Sequence[int], source_ids: Sequence[int], carried: Sequence[str], to: int
    ) -> list[str]:
        """The tokens of a model's output, with the source's carried tokens in their slots."""
        translated = [self.glossaries[1 - to].translate(token) for token in carried]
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
                tokens.append(self.glossaries[1 - to].translate(source[-1]))
        first = next((letter for s in sources for t in s for letter in t if letter.isalpha()), "")
        return detokenize(self.codecs[to].casing.restore(tokens, not first.islower()))

    def word_by_word(self, line: str, to: int) -> str:
        """The translation that the lexicon alone gives: the baseline that a model must beat."""
        sources = self.split(line)
        translate = self.glossaries[1 - to].translate
        return self.join([[translate(token) for token in each] for each in sources], sources, to)

    def save(self, folder: Path) -> None:
        content = {
            "format": FORMAT,
            "languages": list(self.languages),
            "max_tokens": self.max_tokens,
            "expansion": list(self.expansion),
        }
        write_json(folder / _SETTINGS, content)
        for index, language in enumerate(self.languages):
            self.codecs[index].save(folder, language)
            self.glossaries[index].save(folder, language)

    def files(self, folder: Path) -> list[Path]:
        """Those that `save` writes."""
        own = [path for each in self.languages for path in folder.glob(f"*.{each}.*")]
        return [folder / _SETTINGS, *sorted(own)]

    @classmethod
    def load(cls, folder: Path) -> "TextPipeline":
        content = read_json(folder / _SETTINGS, FORMAT)
        languages = content["languages"]
        codecs = [Codec.load(folder, language) for language in languages]
        glossaries = [Glossary.load(folder, language) for language in languages]
        return cls(languages, codecs, glossaries, content["max_tokens"], content["expansion"])
