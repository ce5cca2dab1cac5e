"""Reads XLM (Conneau & Lample 2019) and MASS (Song et al. 2019) models.

The original files and those of Hugging Face mark the end of a word in different ways. Both are
converted, so that the last subword of a word ends in a space.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from data_prep.common.errors import UserError
from data_prep.common.files import read_json
from data_prep.pretrained.checkpoint import Checkpoint, Symbols
from data_prep.pretrained.weights import Array, Repository, load_torch, torch_arrays
from data_prep.vocabulary.subwords import Merges

_SYMBOLS = Symbols(bos=1, eos=1, pad=2, unknown=3, mask=5)
_FIRST_WORD = 14  # The rows before this one are special symbols.


def from_original(path: Path, languages: Sequence[str]) -> Checkpoint:
    """Reads an XLM or MASS `.pth` file for `languages`. Its BPE codes must be beside it."""
    content = load_torch(path)
    # XLM's pre-training stores only an encoder, under the key "model".
    is_encoder_only = "model" in content
    keys = {"encoder": "model"} if is_encoder_only else {"encoder": "encoder", "decoder": "decoder"}
    arrays = {
        f"{stack}.{name.removeprefix('module.')}": array
        for stack, key in keys.items()
        for name, array in torch_arrays(content[key]).items()
    }
    rows = {
        word.removesuffix("@@") if word.endswith("@@") else f"{word} ": row
        for word, row in content["dico_word2id"].items()
    }
    codes = _codes_beside(path, languages)
    return _checkpoint(path.name, path, arrays, codes, rows, content["params"], languages)


def _codes_beside(path: Path, languages: Sequence[str]) -> Path:
    """Returns the file of BPE codes in the same folder as the model file `path`."""
    names = [f"codes_{''.join(languages)}", f"codes_{''.join(languages[::-1])}", "codes"]
    for name in names:
        if path.with_name(name).is_file():
            return path.with_name(name)
    raise UserError(f"{path} needs its BPE codes beside it, named {' or '.join(names)}")


def from_hugging_face(
    repository: Repository, config: Mapping[str, Any], languages: Sequence[str]
) -> Checkpoint:
    """Reads a Hugging Face XLM model for `languages`. `config` is its config.json."""
    vocabulary, codes = read_json(repository.file("vocab.json")), repository.file("merges.txt")
    rows = {subword.replace("</w>", " "): row for subword, row in vocabulary.items()}
    path, arrays = repository.weights()
    arrays = {f"encoder.{name.removeprefix('transformer.')}": a for name, a in arrays.items()}
    return _checkpoint(repository.name, path, arrays, codes, rows, config, languages)


def _checkpoint(
    name: str,
    path: Path,
    arrays: dict[str, Array],
    codes: Path,
    rows: dict[str, int],
    settings: Mapping[str, Any],
    languages: Sequence[str],
) -> Checkpoint:
    """Builds the checkpoint. `settings` are XLM's own parameters, such as `emb_dim`."""
    known = settings["lang2id"] if "encoder.lang_embeddings.weight" in arrays else {}
    if known and not set(languages) <= known.keys():
        raise UserError(f"{name} is for {', '.join(known)}, not for {'-'.join(languages)}")
    return Checkpoint(
        name,
        path,
        arrays,
        Merges(codes.read_text("utf-8-sig").encode()),
        {subword: row for subword, row in rows.items() if row >= _FIRST_WORD},
        _SYMBOLS,
        [known[language] for language in languages if known],
        width=settings["emb_dim"],
        heads=settings["n_heads"],
        activation="gelu" if settings["gelu_activation"] else "relu",
        norm_epsilon=settings.get("layer_norm_eps", 1e-12),
    )
