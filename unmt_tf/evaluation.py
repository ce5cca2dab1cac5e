"""A saved model's scores on parallel text, beside those of its word-by-word start."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from unmt_tf.metrics.scores import Lines, Scores, multi_bleu, score
from unmt_tf.metrics.table import table
from unmt_tf.models.folder import load_model
from unmt_tf.translator import Translator

_SAMPLES = 3


@dataclass(frozen=True)
class Evaluation:
    origin: str
    scores: dict[str, Scores]  # by direction
    samples: list[str]

    def __str__(self) -> str:
        return "\n\n".join(
            [*self.samples, self.origin, *([table(self.scores)] * bool(self.scores))]
        )


def evaluate_model(folder: Path, texts: Sequence[Lines], parallel: bool = True) -> Evaluation:
    """`texts` has the lines of each language. Unless `parallel`, there are only samples."""
    model, pipeline, card = load_model(folder)
    translator = Translator(model, pipeline, card.search)
    scores, samples = {}, []
    for to in (1, 0):
        origin, target = pipeline.languages[1 - to], pipeline.languages[to]
        sources = texts[1 - to] if parallel else texts[1 - to][:_SAMPLES]
        rows = {origin: sources, f"-> {target}": (outputs := translator.translate(sources, target))}
        if parallel:
            start = [pipeline.word_by_word(line, to) for line in sources]
            scores[f"{origin}-{target}"] = score(outputs, [texts[to]], moses=target) | {
                "word_by_word": score(start, [texts[to]], moses=target),
                "chosen_by": card.chosen_by,
                "caveats": list(card.caveats),
            }
            if pipeline.tokenizer == "moses":
                tokenize = pipeline.tokenizers[to].tokenize
                scores[f"{origin}-{target}"]["bleu_paper"] = multi_bleu(
                    outputs, texts[to], tokenize
                )
            rows["reference"] = texts[to]
        for line in range(min(_SAMPLES, len(sources))):
            samples.append("\n".join(f"{name:>9}  {each[line]}" for name, each in rows.items()))
    about = [f"{folder}: step {card.step}, chosen by {card.chosen_by}", *card.caveats]
    return Evaluation("\nNote: ".join(about), scores, samples)
