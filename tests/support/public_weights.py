"""Tiny random models in the layouts of XLM and MASS, for the toy pair, and XLM in NumPy."""

import json
import math

import numpy as np
from safetensors.numpy import save_file

from tests.support import toy

WIDTH, HEADS, LAYERS = 16, 2, 2
SETTINGS = {
    "emb_dim": WIDTH,
    "n_heads": HEADS,
    "n_layers": LAYERS,
    "n_langs": 3,
    "gelu_activation": True,
    "lang2id": {"xx": 0, "bb": 1, "aa": 2},
}
_WORDS = [word for language in toy.LANGUAGES for word in toy.dictionary(language).values()]
_FIRST = sorted({start for word in _WORDS for start in (word[:2], word[:2].title())})
_LAST = sorted({f"{word[2:]}</w>" for word in _WORDS})
CODES = "".join(f"{subword[0]} {subword[1:]} 1\n" for subword in _FIRST + _LAST)
SUBWORDS = [f"<special{row}>" for row in range(14)] + ["unused</w>", *_LAST, ".</w>", *_FIRST]


def arrays(seed=0, is_mass_decoder=False):
    """Returns the random weights of one stack, under XLM's names."""
    rows = {"embeddings": len(SUBWORDS), "position_embeddings": 40, "lang_embeddings": 3}
    shapes = {f"{name}.weight": (count, WIDTH) for name, count in rows.items()}
    layers = {"layer_norm_emb": (WIDTH,), "pred_layer.proj": (len(SUBWORDS), WIDTH)}
    for i in range(LAYERS):
        names = [f"attentions.{i}.{part}_lin" for part in ("q", "k", "v", "out")]
        if is_mass_decoder:
            ends = ["q_lin", "k_lin", "v_lin", "out_lin.0", "out_lin.1", "out_lin.2"]
            names += [f"encoder_attn.{i}.{end}" for end in ends]
        layers |= dict.fromkeys(names, (WIDTH, WIDTH))
        layers |= {f"layer_norm{n}.{i}": (WIDTH,) for n in [1, 2] + [15] * is_mass_decoder}
        layers |= {f"ffns.{i}.lin1": (4 * WIDTH, WIDTH), f"ffns.{i}.lin2": (WIDTH, 4 * WIDTH)}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    rng = np.random.default_rng(seed)
    found = {name: rng.normal(0, 0.4, shape).astype("f") for name, shape in shapes.items()}
    return found | {"pred_layer.proj.weight": found["embeddings.weight"]}


def write_vocabulary(folder):
    """Writes the subwords and BPE codes in Hugging Face's layout."""
    (folder / "vocab.json").write_text(json.dumps({p: row for row, p in enumerate(SUBWORDS)}))
    (folder / "merges.txt").write_text(CODES, "utf-8")


def write_hugging_face(folder, **changes):
    """Writes an XLM model in Hugging Face's layout, with `changes` to its config.json."""
    folder.mkdir(exist_ok=True)
    named = {"transformer." * ("pred_" not in name) + name: a for name, a in arrays().items()}
    save_file(named, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps({"model_type": "xlm", **SETTINGS} | changes))
    write_vocabulary(folder)
    return folder


def write_original(path, **stacks):
    """Writes a `.pth` file and its BPE codes. Each keyword gives the weights under that key."""
    import torch

    words = [p.removesuffix("</w>") if p.endswith(">") else f"{p}@@" for p in SUBWORDS]
    content = {
        stack: {f"module.{name}": torch.tensor(array) for name, array in weights.items()}
        for stack, weights in stacks.items()
    }
    content["params"] = SETTINGS | {"mask_scores": np.ones(3), "pred_probs": torch.ones(3)}
    content["best_metrics"] = {"valid_mlm_ppl": np.float64(4.2), "bleu": np.float32(1)}
    content["dico_word2id"] = {word: row for row, word in enumerate(words)}
    torch.save(content, path, _use_new_zipfile_serialization=False)
    path.with_name("codes_aabb").write_text(CODES, "utf-8")
    return path


def numpy_xlm(weights, rows, language, source=None):
    """Returns XLM's states, [length, width], for the subword ids `rows` of one sentence.

    With the encoder's states as `source`, it runs as a decoder.
    """

    def linear(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def attend(name, x, memory, seen, merge="out_lin"):
        parts = [linear(f"{name}.{n}_lin", y) for n, y in (("q", x), ("k", memory), ("v", memory))]
        heads = []
        for q, k, v in zip(*(np.split(part, HEADS, axis=1) for part in parts), strict=True):
            weights = np.exp(q @ k.T / q.shape[1] ** 0.5) * seen
            heads.append(weights / weights.sum(1, keepdims=True) @ v)
        return linear(f"{name}.{merge}", np.hstack(heads))

    index, length = SETTINGS["lang2id"][language], len(rows)
    x = weights["embeddings.weight"][rows] + weights["position_embeddings.weight"][:length]
    x = norm("layer_norm_emb", x + weights["lang_embeddings.weight"][index])
    for i in range(LAYERS):
        seen = 1 if source is None else np.tri(length)
        x = norm(f"layer_norm1.{i}", x + attend(f"attentions.{i}", x, x, seen))
        if source is not None:
            read = attend(f"encoder_attn.{i}", x, source, 1, f"out_lin.{index}")
            x = norm(f"layer_norm15.{i}", x + read)
        hidden = linear(f"ffns.{i}.lin1", x)
        hidden = hidden * (1 + np.vectorize(math.erf)(hidden / 2**0.5)) / 2
        x = norm(f"layer_norm2.{i}", x + linear(f"ffns.{i}.lin2", hidden))
    return x
