"""In place of all stages after the corpus: text in a trained model's vocabulary and lexicon."""

from collections.abc import Iterator
from pathlib import Path

from data_prep.common.direction import BOTH_DIRECTIONS, Direction
from data_prep.common.lines import stored_lines, write_lines
from data_prep.common.messages import Notices
from data_prep.stages.cache import Stage
from data_prep.stages.ids import TokenizedText, load_real, write_real
from data_prep.stages.synthetic import write_synthetic
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.symbols import FIRST_SUBWORD

STAGE = Stage("inherited", "encoding the text for the trained model")
_MAX_COPIED = 0.25  # share of the text


def write(folder: Path, corpus: Path, pipeline: TextPipeline) -> Notices:
    notices = Notices()
    pipeline.save(folder)
    for direction in BOTH_DIRECTIONS:
        language = pipeline.languages[direction.source]
        tokenizer = pipeline.tokenizers[direction.source]
        text = TokenizedText(folder / f"tokens.{language}", tokenizer)
        lines = stored_lines(corpus / f"train.{language}")
        write_lines(text.path, (" ".join(tokenizer.tokenize(line)) for line in lines))
        codec = pipeline.codecs[direction.source]
        write_real(folder, text, language, codec, pipeline.max_tokens, notices)
        if pipeline.has_lexicon:
            write_synthetic(folder, language, _word_by_word(text, pipeline, direction))
        text.path.unlink()
        copied = (load_real(folder, language).ids < FIRST_SUBWORD).mean()
        if copied > _MAX_COPIED:
            notices.caveats.append(
                f"{copied:.0%} of the {language} text is words that the first model cannot learn: "
                "a new run on the old and the new text together would give them a place"
            )
    return notices


def _word_by_word(
    text: TokenizedText, pipeline: TextPipeline, direction: Direction
) -> Iterator[list[int]]:
    for number, sentence in enumerate(text.kept_sentences(pipeline.max_tokens)):
        translation = [pipeline.look_up(token, direction) for token in sentence]
        yield pipeline.codecs[direction.target].encode(translation, first_placeholder=number).ids
