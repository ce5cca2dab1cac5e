"""The sources of raw text."""

from collections.abc import Sequence

from data_prep.common.errors import UserError
from data_prep.common.options import DataOptions
from data_prep.corpora import demo, multi30k, novels, wmt
from data_prep.corpora.base import Corpus
from data_prep.corpora.user_files import UserFiles

BUILT_IN = {
    "demo": demo.LANGUAGES,
    "novels": novels.LANGUAGES,
    "multi30k": multi30k.LANGUAGES,
    "wmt": wmt.LANGUAGES,
}


def open_corpus(languages: Sequence[str], options: DataOptions) -> Corpus:
    """The corpus that `options` ask for, or a `UserError` before any work."""
    for key in ("years", "sentences", "dev_set", "test_set"):
        if options.corpus != "wmt" and getattr(options, key) != getattr(DataOptions, key):
            raise UserError(f"data.{key} goes with --corpus wmt")
    if options.mono:
        if options.corpus or options.mirror:
            raise UserError("--mono replaces --corpus and --mirror: give one or the other")
        return UserFiles(languages, options)
    if options.mono_format:
        raise UserError("--mono_format goes with --mono: a built-in corpus has its own format")
    if options.dev or options.test:
        raise UserError("--dev and --test go with --mono: a built-in corpus has its own sets")
    name = options.corpus or "demo"
    if name not in BUILT_IN:
        raise UserError(f"unknown corpus {name!r}: choose from {', '.join(BUILT_IN)}")
    if not any(set(languages) == {other, "en"} for other in BUILT_IN[name]):
        pairs = ", ".join(f"{other}-en" for other in BUILT_IN[name])
        raise UserError(
            f"the {name} corpus has {pairs}, not {'-'.join(languages)}: give your text with --mono"
        )
    cache = options.cache_folder
    if name == "wmt":
        return wmt.Wmt(languages, options)
    if name == "novels":
        return novels.Novels(languages, options.mirror, cache)
    if name == "multi30k":
        return multi30k.Multi30k(languages, options.mirror, cache)
    if options.mirror:
        raise UserError("the demo corpus comes through pip: --mirror goes with the others")
    return demo.Demo(languages, cache)
