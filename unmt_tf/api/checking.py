"""The work of `check`: everything that can be known about a run before it trains.

It prepares the data as `train` does, and `train` then reuses that work.
"""

import dataclasses
import random
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from data_prep.cleaning.findings import TextReport
from data_prep.common.direction import BOTH_DIRECTIONS, Direction
from data_prep.common.errors import UserError
from data_prep.stages.prepared import Prepared
from data_prep.tokenization.tokens import GLUE
from unmt_tf.api.planning import Plan, fit_length, make_plan, with_required_section
from unmt_tf.api.preparation import inspect_text, prepare_data
from unmt_tf.config.request import Request
from unmt_tf.config.schema import Config
from unmt_tf.evaluation.outlook import SAMPLE_WORDS, bigram_match, outlook_for
from unmt_tf.evaluation.reference_free import beats_untranslated, line_words
from unmt_tf.evaluation.scores import lower_cased_scores
from unmt_tf.model.startup import start_tensorflow

_RANKS = (10, 20, 50, 100, 200, 500, 1000, 2000, 4000)  # by frequency, of the entries shown
_SENTENCES = 3  # shown in each direction
_READABLE_LENGTH = range(20, 100)  # characters; sentences of this length are shown first
_ENOUGH_FOR_A_LEXICON = 350_000  # words of each language, on the same topics
_ENOUGH_PROSE = 2_500_000  # From this many words, texts need not be on the same topics.
# Between close languages, the score was measured to rise steadily up to this many words.
_ENOUGH_IF_CLOSE = 1_000_000
_GAIN_IF_CLOSE = "on any topic: each doubling of a small text has added 2 to 3 BLEU"
# The amounts of parallel sentences to advise: to start a failing lexicon, at first, and after that.
_PAIRS_TO_START, _FIRST_PAIRS, _MORE_PAIRS = 500, 1000, 5000


@dataclass(frozen=True)
class LexiconCheck:
    """How the initial lexicon translates in one direction."""

    entries: list[tuple[str, str]]  # a word and its translation, the commonest word first
    sentences: list[tuple[str, str]]  # a sentence and its word-by-word translation
    beats_untranslated: bool  # measured on the dev set, or else estimated without references
    # Lower-cased scores on the dev set, if there is one: word by word, and left untranslated.
    dev_bleu: float | None = None
    dev_chrf: float | None = None
    untranslated_dev_bleu: float | None = None
    untranslated_dev_chrf: float | None = None


@dataclass(frozen=True)
class Training:
    """The run that `train` would make with the same flags."""

    recipe: str
    steps: int
    minutes: float  # on this machine, from the prepared data to the scores


@dataclass(frozen=True)
class Check:
    """The result of `check`. If the text has an error, only `text` is filled in."""

    text: TextReport
    caveats: list[str] = field(default_factory=list)
    lexicon: dict[str, LexiconCheck] = field(default_factory=dict)  # by direction
    bigram_match: float | None = None  # None for a recipe without a lexicon
    untranslated_bigram_match: float | None = None
    outlook: str | None = None
    expectation: str | None = None  # what that outlook means
    training: Training | None = None
    advice: list[str] = field(default_factory=list)


def run_check(request: Request) -> Check:
    """Prepares the data of a request, times a few steps, and judges the initial lexicon."""
    request = with_required_section(request)
    if request.config.train.corrections:
        raise UserError("check judges monolingual text: to learn corrections, just run `train`")
    text = inspect_text(request.config)
    if text.messages("error"):
        return Check(text)
    plan = make_plan(request)
    data = prepare_data(plan.config, plan.initial_model)
    check = Check(text, list(data.caveats), training=_time_training(plan, data))
    if not data.pipeline.has_lexicon:
        return check
    words = {language: size.words for language, size in text.kept.items()}
    samples = [_sample(data.training_lines(label), words[label]) for label in data.languages]
    match = bigram_match(data.pipeline, samples)
    lexicons = {d.name(data.languages): check_lexicon(data, d) for d in BOTH_DIRECTIONS}
    wins = all(lexicon.beats_untranslated for lexicon in lexicons.values())
    outlook = outlook_for(match, data.caveats, wins, data.pipeline.edits_drafts)
    return dataclasses.replace(
        check,
        lexicon=lexicons,
        bigram_match=match,
        untranslated_bigram_match=bigram_match(data.pipeline, samples, untranslated=True),
        outlook=outlook.name,
        expectation=outlook.meaning,
        advice=next_steps(plan.config, data, words, outlook.name),
    )


def _sample(lines: Iterable[str], words: int) -> list[str]:
    """Returns random lines with about `SAMPLE_WORDS` words, from a text that has `words` words."""
    rng = random.Random(0)
    sample = [line for line in lines if rng.random() * words < SAMPLE_WORDS]
    rng.shuffle(sample)
    return sample


def check_lexicon(data: Prepared, direction: Direction) -> LexiconCheck:
    """Translates the validation text word by word, and compares that with not translating it."""
    pipeline, dev = data.pipeline, data.lines("dev")
    words = [word for word in pipeline.codecs[direction.source].words if word.isalpha()]
    shown = [words[rank - 1] for rank in _RANKS if rank <= len(words)]
    entries = [(word, pipeline.look_up(word, direction).strip(GLUE)) for word in shown]
    lines = data.validation_lines()[direction.source]
    translated = [pipeline.word_by_word(line, direction) for line in lines]
    pairs = list(zip(lines, translated, strict=True))
    sentences = ([pair for pair in pairs if len(pair[0]) in _READABLE_LENGTH] or pairs)[:_SENTENCES]
    if not dev:
        sources = line_words(lines, pipeline, direction.source)
        outputs = line_words(translated, pipeline, direction.target)
        wins = beats_untranslated(sources, outputs, pipeline, direction)
        return LexiconCheck(entries, sentences, beats_untranslated=wins)
    scores = lower_cased_scores(translated, dev[direction.target])
    baseline = lower_cased_scores(lines, dev[direction.target])
    return LexiconCheck(
        entries,
        sentences,
        beats_untranslated=all(scores[metric] > baseline[metric] for metric in scores),
        dev_bleu=scores["bleu"],
        dev_chrf=scores["chrf"],
        untranslated_dev_bleu=baseline["bleu"],
        untranslated_dev_chrf=baseline["chrf"],
    )


def _time_training(plan: Plan, data: Prepared) -> Training:
    """Times a few steps, and returns the length of the whole run on this machine."""
    start_tensorflow()
    from unmt_tf.training.cluster import Cluster
    from unmt_tf.training.timing import fitted_to, measure, seconds_for

    config = plan.config
    costs = measure(config, data, Cluster().strategy, plan.initial_model)
    if config.train.minutes:
        config = fitted_to(60 * config.train.minutes, costs, config, data)
    config = fit_length(config, data)
    return Training(plan.recipe, config.train.steps, seconds_for(costs, config, data) / 60)


def next_steps(config: Config, data: Prepared, words: Mapping[str, int], outlook: str) -> list[str]:
    """Returns advice on what to collect next, the most useful first, as full sentences.

    `words` has the size of each language's text, and `outlook` is the name of an `Outlook`.
    """
    options, advice = config.data, []
    is_failing = outlook == "failing"
    if is_failing:
        advice.append("Do not train yet: the texts alone do not show which words belong together.")

    pairs = len(data.parallel()[0].targets) if options.parallel else 0
    if pairs < _MORE_PAIRS:
        first_goal = _PAIRS_TO_START if is_failing else _FIRST_PAIRS
        goal = first_goal if pairs < first_goal / 2 else _MORE_PAIRS
        advice.append(
            f"Give {goal - pairs:,}{' more' if pairs else ''} translated sentences of the kind "
            "that you will translate, with --parallel. Nothing helps more."
        )

    induces_lexicon = config.train.init is None
    if induces_lexicon and not options.dictionary:
        amount = "the 500 commonest words will do" if is_failing else "as large as you can get"
        advice.append(f"Give a word list with --dictionary: {amount}.")
    if induces_lexicon and not options.encoder and not data.pipeline.edits_drafts:
        advice.append(
            "If multilingual BERT knows both languages, add --encoder "
            "google-bert/bert-base-multilingual-cased: a small gain, for 700 MB and 10 minutes."
        )

    for language, count in words.items():
        if data.pipeline.edits_drafts:
            if count >= _ENOUGH_IF_CLOSE:
                continue
            missing, kind = min(count, _ENOUGH_IF_CLOSE - count), _GAIN_IF_CLOSE
        elif count < _ENOUGH_FOR_A_LEXICON:
            missing, kind = _ENOUGH_FOR_A_LEXICON - count, "on the topics of the other text"
        elif count < _ENOUGH_PROSE and outlook != "good":
            missing, kind = _ENOUGH_PROSE - count, "of any prose like the other text"
        else:
            continue
        advice.append(f"Add about {max(round(missing, -4), 10_000):,} words of {language}, {kind}.")
    if not data.lines("dev"):
        advice.append(
            "Give 500 translated sentences with --dev, to measure what each change gains."
        )
    return advice
