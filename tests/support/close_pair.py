"""Two close invented languages: the toy language aa, and bb, which respells a third of it."""

import dataclasses
import functools

from data_prep.vocabulary.lexicon import Lexicon
from tests.support import toy
from unmt_tf.api.preparation import prepare_data

_WORDS = list(toy.dictionary("aa").values())
_IN_BB = {word: f"{word[:3]}u" if n % 3 == 0 else word for n, word in enumerate(_WORDS)}
_SHARED = [word for word in _WORDS if _IN_BB[word] == word]
# Each word that both languages share, and an unrelated one to confuse it with.
SWAPPED = dict(zip(_SHARED, reversed(_SHARED), strict=True))


def _respelled(line):
    return " ".join(_IN_BB[word] for word in line.lower()[:-1].split()).capitalize() + "."


@functools.cache
def _files():
    """Returns the `LANGUAGE=FILE` values of "mono" and of "dev"."""
    mono, dev = toy.lines("mono", "aa"), toy.lines("dev", "aa")
    files = {}
    for name, first, second in (("mono", mono[:800], mono[800:1600]), ("dev", dev, dev)):
        paths = [toy.folder() / f"close-{name}.{language}" for language in toy.LANGUAGES]
        paths[0].write_text("\n".join(first), "utf-8")
        paths[1].write_text("\n".join(map(_respelled, second)), "utf-8")
        files[name] = [f"{language}={p}" for language, p in zip(toy.LANGUAGES, paths, strict=True)]
    return files


@functools.cache
def prepared(has_dev, is_lexicon_correct=True):
    """Returns the prepared pair with a written lexicon. A wrong one confuses the shared words."""
    dev = _files()["dev"] if has_dev else []
    config = toy.config(recipe="random", data__mono=_files()["mono"], data__dev=dev, data__test=[])
    data = prepare_data(config)
    words = _IN_BB if is_lexicon_correct else _IN_BB | SWAPPED
    lexicons = [Lexicon(words), Lexicon({target: source for source, target in words.items()})]
    folder = toy.folder() / f"close-pipeline-{has_dev}-{is_lexicon_correct}"
    folder.mkdir(exist_ok=True)
    dataclasses.replace(data.pipeline, lexicons=lexicons).save(folder)
    return dataclasses.replace(data, pipeline_folder=folder)
