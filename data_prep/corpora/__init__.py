"""The sources of raw text: the built-in corpora, and a user's own files."""

from collections.abc import Sequence

from data_prep.common.errors import UserError
from data_prep.common.options import DataOptions
from data_prep.corpora import demo, multi30k, novels, sorbian, wmt
from data_prep.corpora.base import Corpus
from data_prep.corpora.user_files import UserFiles

# The language pairs of each built-in corpus, such as "de-en".
BUILT_IN: dict[str, tuple[str, ...]] = {
    "demo": demo.PAIRS,
    "sorbian": sorbian.PAIRS,
    "novels": novels.PAIRS,
    "multi30k": multi30k.PAIRS,
    "wmt": wmt.PAIRS,
}
_WMT_KEYS = ("years", "sentences", "dev_set", "test_set")


def has_pair(name: str, languages: Sequence[str]) -> bool:
    """Returns whether the built-in corpus `name` has the two `languages`, in either order."""
    return any(set(pair.split("-")) == set(languages) for pair in BUILT_IN[name])


def is_close_pair(name: str | None, languages: Sequence[str]) -> bool:
    """Returns whether these languages of a built-in corpus are close, without reading its text."""
    return name == "sorbian" and set(languages) == {"dsb", "hsb"}


def open_corpus(languages: Sequence[str], options: DataOptions) -> Corpus:
    """Returns the corpus that `options` ask for, in the two `languages`.

    Raises a `UserError`, before anything is downloaded, if the options do not fit together.
    """
    for key in _WMT_KEYS:
        if options.corpus != "wmt" and getattr(options, key) != getattr(DataOptions, key):
            raise UserError(f"data.{key} only applies to --corpus wmt: remove it")
    if options.via and not options.parallel:
        raise UserError(f"--via needs sentence pairs of {options.via}: give them with --parallel")
    only_relative = options.corpus and all(file.language == options.via for file in options.mono)
    if (options.mono or options.via) and not only_relative:
        if options.corpus or options.mirror:
            raise UserError("--mono replaces --corpus and --mirror: give one or the other")
        return UserFiles(languages, options)
    if options.mono_format:
        raise UserError("--mono_format needs --mono: a built-in corpus has its own format")
    if options.dev or options.test:
        raise UserError("--dev and --test need --mono: a built-in corpus has its own sets")
    return _open_built_in(options.corpus or "demo", languages, options)


def _open_built_in(name: str, languages: Sequence[str], options: DataOptions) -> Corpus:
    if name not in BUILT_IN:
        raise UserError(f"unknown corpus {name!r}: choose from {', '.join(BUILT_IN)}")
    if not has_pair(name, languages):
        others = [f"--corpus {other}" for other in BUILT_IN if has_pair(other, languages)]
        alternative = " or ".join(others) or "your own text with --mono"
        raise UserError(
            f"the {name} corpus has {', '.join(BUILT_IN[name])}, not {'-'.join(languages)}: "
            f"choose one of those with --pair, or use {alternative}"
        )
    cache = options.cache_folder
    if name == "wmt":
        return wmt.Wmt(languages, options)
    if name == "sorbian":
        return sorbian.Sorbian(languages, options.mirror, cache)
    if name == "novels":
        return novels.Novels(languages, options.mirror, cache)
    if name == "multi30k":
        return multi30k.Multi30k(languages, options.mirror, cache)
    if options.mirror:
        raise UserError("the demo corpus is downloaded with pip and has no mirror: remove --mirror")
    return demo.Demo(languages, cache)
