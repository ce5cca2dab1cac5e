"""All that can be known before training. The stages that it runs are those that `train` reuses."""

import dataclasses
import random
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from data_prep.cleaning.findings import TextReport
from data_prep.common.direction import BOTH_DIRECTIONS, Direction
from data_prep.corpora import open_corpus
from data_prep.stages.prepared import Prepared
from data_prep.tokenization.tokens import GLUE
from unmt_tf.api.long_text import LONG_TEXT, suited_to_text
from unmt_tf.api.planning import Plan, fit_length, resolve
from unmt_tf.api.preparation import inspect_text, prepare_data
from unmt_tf.config.request import Request
from unmt_tf.config.schema import Config
from unmt_tf.evaluation.outlook import SAMPLE_WORDS, bigram_match, outlook_for
from unmt_tf.evaluation.scores import lower_cased_bleu
from unmt_tf.model.startup import start_tensorflow

_ENOUGH_FOR_A_LEXICON = 350_000  # words of each language, on the same topics
_PAIRS_FOR_A_START, _FIRST_PAIRS, _MORE_PAIRS = 500, 1000, 5000


def next_steps(config: Config, data: Prepared, words: Mapping[str, int], outlook: str) -> list[str]:
    """`words` are those of each language's text."""
    given, steps = config.data, []
    pairs = len(data.parallel()[0].targets) if given.parallel else 0
    if outlook == "failing":
        steps.append("Do not train yet: the texts alone do not show which words belong together.")
    if pairs < _MORE_PAIRS:
        first = _PAIRS_FOR_A_START if outlook == "failing" else _FIRST_PAIRS
        wanted = first if pairs < first / 2 else _MORE_PAIRS
        steps.append(
            f"Give {wanted - pairs:,}{' more' if pairs else ''} translated sentences of the kind "
            "that you will translate, by --parallel. Nothing helps more."
        )
    if not given.dictionary and config.train.init is None:
        least = "the 500 commonest words will do" if outlook == "failing" else "all that you have"
        steps.append(f"Give a word list by --dictionary: {least}.")
    if not given.encoder and config.train.init is None:
        steps.append(
            "If multilingual BERT knows both languages, add --encoder "
            "google-bert/bert-base-multilingual-cased: a small gain, for 700 MB and 10 minutes."
        )
    for language, count in words.items():
        if count < _ENOUGH_FOR_A_LEXICON:
            more, kind = _ENOUGH_FOR_A_LEXICON - count, "on the topics of the other text"
        elif count < LONG_TEXT and outlook != "good":
            more, kind = LONG_TEXT - count, "of any prose like the other text"
        else:
            continue
        steps.append(f"Add about {max(round(more, -4), 10_000):,} words of {language}, {kind}.")
    if not data.lines("dev"):
        steps.append("Give 500 translated sentences by --dev, to see what each change is worth.")
    return steps


_RANKS = (10, 20, 50, 100, 200, 500, 1000, 2000, 4000)  # of the entries shown
_SENTENCES = 3
_SAMPLE_LENGTH = range(20, 100)  # characters


@dataclass(frozen=True)
class LexiconCheck:
    """Of one direction."""

    entries: list[tuple[str, str]]  # from common words to rarer ones
    sentences: list[tuple[str, str]]  # translated word by word
    dev_bleu: float | None  # lower-cased, of such translations


@dataclass(frozen=True)
class Training:
    recipe: str
    steps: int
    minutes: float  # on this machine, from the prepared data to the scores


@dataclass(frozen=True)
class Check:
    """A text with an error has its report and nothing else."""

    text: TextReport
    caveats: list[str] = field(default_factory=list)
    lexicon: dict[str, LexiconCheck] = field(default_factory=dict)  # by direction
    bigram_match: float | None = None  # None for a recipe without a lexicon
    outlook: str | None = None
    training: Training | None = None
    advice: list[str] = field(default_factory=list)


def run_check(request: Request) -> Check:
    corpus = open_corpus(request.config.languages, request.config.data)
    text = inspect_text(request.config, corpus)
    if text.messages("error"):
        return Check(text)
    request = suited_to_text(request, corpus)
    plan = resolve(request)
    request.warn_of_surprises()
    data = prepare_data(plan.config, plan.initial_model, corpus)
    check = Check(text, list(data.caveats), training=_time_training(request.recipe, plan, data))
    if not data.pipeline.has_lexicon:
        return check
    words = {language: size.words for language, size in text.kept.items()}
    samples = [_sample(data.training_lines(label), words[label]) for label in data.languages]
    match = bigram_match(data.pipeline, samples)
    outlook = outlook_for(match, data.caveats).name
    return dataclasses.replace(
        check,
        lexicon={d.name(data.languages): _check_lexicon(data, d) for d in BOTH_DIRECTIONS},
        bigram_match=match,
        outlook=outlook,
        advice=next_steps(plan.config, data, words, outlook),
    )


def _sample(lines: Iterable[str], words: int) -> list[str]:
    """About SAMPLE_WORDS of a text with that many `words`, in a random order."""
    rng = random.Random(0)
    sample = [line for line in lines if rng.random() * words < SAMPLE_WORDS]
    rng.shuffle(sample)
    return sample


def _check_lexicon(data: Prepared, direction: Direction) -> LexiconCheck:
    pipeline, dev = data.pipeline, data.lines("dev")
    words = [word for word in pipeline.codecs[direction.source].words if word.isalpha()]
    shown = [words[rank - 1] for rank in _RANKS if rank <= len(words)]
    entries = [(word, pipeline.look_up(word, direction).strip(GLUE)) for word in shown]
    lines = data.validation_lines()[direction.source]
    pairs = [(line, pipeline.word_by_word(line, direction)) for line in lines]
    sentences = [pair for pair in pairs if len(pair[0]) in _SAMPLE_LENGTH] or pairs
    bleu = lower_cased_bleu([pair[1] for pair in pairs], dev[direction.target]) if dev else None
    return LexiconCheck(entries, sentences[:_SENTENCES], bleu)


def _time_training(recipe: str, plan: Plan, data: Prepared) -> Training:
    start_tensorflow()
    from unmt_tf.training.cluster import Cluster
    from unmt_tf.training.timing import fitted_to, measure, seconds_for

    config = plan.config
    costs = measure(config, data, Cluster().strategy, plan.initial_model)
    if config.train.minutes:
        config = fitted_to(60 * config.train.minutes, costs, config, data)
    config = fit_length(config, data)
    return Training(recipe, config.train.steps, seconds_for(costs, config, data) / 60)
