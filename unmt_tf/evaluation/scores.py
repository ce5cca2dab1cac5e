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
Scores = dict[str, Any]
log = logging.getLogger(__name__)


def _tokenizer(reference: Lines) -> str:
    """Goes by the script, since a language's label can be anything."""
    sample = "".join(reference[:100])
    letters = len(regex.findall(r"\p{L}", sample))
    if 2 * len(regex.findall(f"[{UNSPACED}]", sample)) <= letters:
        return "13a"
    return "zh" if 10 * len(regex.findall(r"\p{Han}", sample)) > 7 * letters else "char"


def _metrics(reference: Lines) -> dict[str, Metric]:
    tokenizer = _tokenizer(reference)
    unspaced = tokenizer != "13a"
    return {
        "bleu": BLEU(tokenize=tokenizer, force=True),
        "chrf": CHRF(),
        "ter": TER(normalized=unspaced, asian_support=unspaced),
    }


def _moses(lines: Lines, language: str) -> list[str]:
    from sacremoses import MosesTokenizer  # Slow to import, and scoring files does without it.

    tokenizer = MosesTokenizer(language)
    return [tokenizer.tokenize(line, return_str=True, escape=False) for line in lines]


def lower_cased_bleu(hypotheses: Lines, reference: Lines) -> float:
    """As `sacrebleu -lc`."""
    metric = BLEU(lowercase=True, tokenize=_tokenizer(reference), force=True)
    return metric.corpus_score(hypotheses, [reference]).score


def _multi_bleu(lower: bool) -> BLEU:
    return BLEU(lowercase=lower, tokenize="none", smooth_method="none", force=True)


def multi_bleu(hypotheses: Lines, reference: Lines, tokenize: Callable[[str], list[str]]) -> float:
    def tokenized(lines: Lines) -> list[str]:
        return [" ".join(tokenize(line)) for line in lines]

    return (
        _multi_bleu(lower=False).corpus_score(tokenized(hypotheses), [tokenized(reference)]).score
    )


def score(
    hypotheses: Lines,
    references: Sequence[Lines],
    moses: str | None = None,
    is_normalised: bool = False,
) -> Scores:
    """`moses` is the language by whose rules to tokenize for `bleu_tok`; None takes text as is.

    `is_normalised` marks the signatures, since sacreBLEU would score the raw text otherwise.
    """
    for reference in references:
        if len(reference) != len(hypotheses):  # sacreBLEU would drop the surplus silently.
            raise UserError(f"{len(hypotheses)} hypotheses but {len(reference)} references")
    if not any(hypotheses):
        log.warning("every hypothesis is empty, so BLEU is 0")
    texts = [hypotheses, *references]
    tokens: list[Lines] = [_moses(lines, moses) for lines in texts] if moses else texts
    jobs = [(name, metric, texts) for name, metric in _metrics(references[0]).items()]
    jobs += [("bleu_tok", _multi_bleu(False), tokens), ("bleu_tok_lc", _multi_bleu(True), tokens)]
    scores = {name: metric.corpus_score(text[0], text[1:]).score for name, metric, text in jobs}
    mark = "|text:normalised" if is_normalised else ""
    signatures = {name: f"{metric.get_signature()}{mark}" for name, metric, _ in jobs}
    return {**scores, "signatures": signatures}


def p_values(systems: Mapping[str, Lines], references: Sequence[Lines]) -> dict[str, Scores]:
    """For each system after the first: paired bootstrap resampling against the first."""
    metrics = _metrics(references[0])
    _, results = PairedTest(list(systems.items()), metrics, references, test_type="bs")()
    columns: list[Any] = [column for name, column in results.items() if name != "System"]
    by_metric = dict(zip(metrics, columns, strict=True))
    return {
        system: {name: column[row].p_value for name, column in by_metric.items()}
        for row, system in enumerate(systems)
        if row > 0
    }
