"""Says what to expect of your texts before any training, and what to do next.

It takes the same flags as train, and train then reuses the data that it prepared.

python -m unmt_tf.check --pair nl-en --mono nl=dutch.txt --mono en=english.txt
"""

import dataclasses
import json
from collections.abc import Iterator

from absl import flags

from data_prep.common.errors import UserError
from unmt_tf.api.checking import Check, LexiconCheck, run_check
from unmt_tf.cli.shared_flags import define_config_flags, request_from


def define_flags(values: flags.FlagValues) -> None:
    """Defines the command's flags in `values`."""
    define_config_flags(values)
    flags.DEFINE_boolean("json", False, "Print the report as a JSON object.", values)


def run(values: flags.FlagValues) -> None:
    """Prints the report, and then fails if the text has an error."""
    check = run_check(request_from(values))
    print(json.dumps(dataclasses.asdict(check)) if values.json else "\n".join(_lines(check)))
    if errors := check.text.messages("error"):
        raise UserError(errors[0])


def _lines(check: Check) -> Iterator[str]:
    """Yields the report as lines of text, section by section."""
    yield "Text"
    for language, kept in check.text.kept.items():
        read = check.text.read[language].lines
        yield f"  {language}: {kept.words:,} words, in {kept.lines:,} of the {read:,} lines read"
    for finding in check.text.findings:
        yield f"  {finding.level}: {finding.message}"
    for name, lexicon in check.lexicon.items():
        yield f"\nLexicon, {name}"
        yield from _lexicon_lines(lexicon)
    if training := check.training:
        yield "\nTraining"
        yield (
            f"  {training.steps:,} steps of {training.recipe} take about "
            f"{max(1, round(training.minutes)):,} min on this machine"
        )
    if check.bigram_match is not None:
        yield f"\nOutlook: {check.outlook}"
        yield f"  Expect {check.expectation}."
        yield (
            f"  Bigram match: {check.bigram_match:.0%} word by word, and "
            f"{check.untranslated_bigram_match:z.0%} untranslated (real text has 100%)"
        )
    elif check.training:
        yield "\nThis recipe has no initial lexicon, and so no outlook."
    shown = check.text.messages("warning")
    yield from (f"  Note: {caveat}" for caveat in check.caveats if caveat not in shown)
    if check.advice:
        yield "\nNext"
        yield from (f"  - {line}" for line in check.advice)


def _lexicon_lines(lexicon: LexiconCheck) -> Iterator[str]:
    yield "  " + ", ".join(f"{word} -> {translation}" for word, translation in lexicon.entries)
    for source, translation in lexicon.sentences:
        yield f"     {source}"
        yield f"  -> {translation}"
    has_dev_set = lexicon.dev_bleu is not None
    if has_dev_set:
        yield (
            f"  Word by word, the dev set has a lower-cased BLEU of {lexicon.dev_bleu:.1f} and "
            f"chrF of {lexicon.dev_chrf:.1f}"
        )
        yield (
            f"  Untranslated, it has a BLEU of {lexicon.untranslated_dev_bleu:.1f} and chrF of "
            f"{lexicon.untranslated_dev_chrf:.1f}"
        )
    if not lexicon.beats_untranslated:
        verb = "is" if has_dev_set else "seems"
        yield f"  Word by word {verb} no better than leaving the text untranslated."
