"""BLEU, chrF and TER by sacreBLEU, and the BLEU of `multi-bleu.perl` that the papers report."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import regex
from sacrebleu.metrics import BLEU, CHRF, TER
from sacrebleu.metrics.base import Metric
from sacrebleu.significance import PairedTest

from data_prep.common.errors import UserError
from data_prep.tokenization.tokens import UNSPACED

Lines = Sequence[str]
Scores = dict[str, Any]  # one object of `evaluate --json`: figures by metric, and details
_SCRIPT_SAMPLE_LINES = 100
log = logging.getLogger(__name__)


def score(
    hypotheses: Lines,
    references: Sequence[Lines],
    moses: str | None = None,
    is_normalised: bool = False,
) -> Scores:
    """Returns `bleu`, `chrf`, `ter`, `bleu_tok` and `bleu_tok_lc`, and their `signatures`.

    `references` holds one or more complete reference translations. `moses` is the language whose
    Moses rules tokenize the text for the two `bleu_tok` scores; None takes it as tokenized.
    `is_normalised` adds a mark to the signatures, since sacreBLEU itself scores raw text.
    """
    for reference in references:
        if len(reference) != len(hypotheses):  # sacreBLEU would silently drop the extra lines.
            raise UserError(f"{len(hypotheses)} hypotheses but {len(reference)} references")
    if not any(hypotheses):
        log.warning("every hypothesis is empty, so BLEU is 0")

    metrics = _standard_metrics(references[0])
    scores = {name: m.corpus_score(hypotheses, references).score for name, m in metrics.items()}
    if moses:
        hypotheses = _moses_tokenized(hypotheses, moses)
        references = [_moses_tokenized(reference, moses) for reference in references]
    for name, lowercase in (("bleu_tok", False), ("bleu_tok_lc", True)):
        metrics[name] = _multi_bleu_metric(lowercase)
        scores[name] = metrics[name].corpus_score(hypotheses, references).score

    mark = "|text:normalised" if is_normalised else ""
    signatures = {name: f"{metric.get_signature()}{mark}" for name, metric in metrics.items()}
    return {**scores, "signatures": signatures}


def lower_cased_bleu(hypotheses: Lines, reference: Lines) -> float:
    """Returns the BLEU that `sacrebleu -lc` prints."""
    metric = BLEU(lowercase=True, tokenize=_bleu_tokenizer(reference), force=True)
    return metric.corpus_score(hypotheses, [reference]).score


def lower_cased_scores(hypotheses: Lines, reference: Lines) -> dict[str, float]:
    """Returns the lower-cased `bleu` and `chrf`, which are quick enough for validation."""
    chrf = CHRF(lowercase=True).corpus_score(hypotheses, [reference]).score
    return {"bleu": lower_cased_bleu(hypotheses, reference), "chrf": chrf}


def multi_bleu(hypotheses: Lines, reference: Lines, tokenize: Callable[[str], list[str]]) -> float:
    """Returns the cased BLEU of `multi-bleu.perl` after `tokenize` has split both texts."""

    def tokenized(lines: Lines) -> list[str]:
        return [" ".join(tokenize(line)) for line in lines]

    metric = _multi_bleu_metric(lowercase=False)
    return metric.corpus_score(tokenized(hypotheses), [tokenized(reference)]).score


def p_values(systems: Mapping[str, Lines], references: Sequence[Lines]) -> dict[str, Scores]:
    """Returns, for each system after the first, the p-value of each metric against the first.

    The test is paired bootstrap resampling. `systems` maps a name to its translations.
    """
    metrics = _standard_metrics(references[0])
    _, results = PairedTest(list(systems.items()), metrics, references, test_type="bs")()
    columns: list[Any] = [column for name, column in results.items() if name != "System"]
    by_metric = dict(zip(metrics, columns, strict=True))
    return {
        system: {name: column[row].p_value for name, column in by_metric.items()}
        for row, system in enumerate(systems)
        if row > 0
    }


def _standard_metrics(reference: Lines) -> dict[str, Metric]:
    """Returns BLEU, chrF and TER, set up for the script of `reference`."""
    tokenizer = _bleu_tokenizer(reference)
    is_unspaced = tokenizer != "13a"
    return {
        "bleu": BLEU(tokenize=tokenizer, force=True),
        "chrf": CHRF(),
        "ter": TER(normalized=is_unspaced, asian_support=is_unspaced),
    }


def _bleu_tokenizer(reference: Lines) -> str:
    """Returns the name of the sacreBLEU tokenizer that suits the script of `reference`.

    The script decides, because a language's label can be anything.
    """
    sample = "".join(reference[:_SCRIPT_SAMPLE_LINES])
    letters = len(regex.findall(r"\p{L}", sample))
    is_mostly_unspaced = 2 * len(regex.findall(f"[{UNSPACED}]", sample)) > letters
    if not is_mostly_unspaced:
        return "13a"
    is_chinese = 10 * len(regex.findall(r"\p{Han}", sample)) > 7 * letters  # Japanese has less.
    return "zh" if is_chinese else "char"


def _multi_bleu_metric(lowercase: bool) -> BLEU:
    return BLEU(lowercase=lowercase, tokenize="none", smooth_method="none", force=True)


def _moses_tokenized(lines: Lines, language: str) -> list[str]:
    from sacremoses import MosesTokenizer  # It is slow to import, and scoring files needs none.

    tokenizer = MosesTokenizer(language)
    return [tokenizer.tokenize(line, return_str=True, escape=False) for line in lines]
