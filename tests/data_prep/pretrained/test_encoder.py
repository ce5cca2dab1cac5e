"""`--encoder`, with tiny models in BERT's layout."""

import json
from collections import Counter

import ml_dtypes
import numpy as np
import pytest
import regex
from safetensors.numpy import save_file

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.lexicon.encoder_vectors import word_vectors
from data_prep.lexicon.words import Words
from data_prep.pretrained.bert import PretrainedEncoder
from data_prep.pretrained.encoder_subwords import WordPieces
from data_prep.tokenization.tokens import GLUE, tokenize
from tests.support import public_weights, shell, toy
from tests.support.base import TestCase

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
BERT_NAMES = [
    (r"^embeddings", "embeddings.word_embeddings"),
    (r"^position_embeddings", "embeddings.position_embeddings"),
    (r"^lang_embeddings", "embeddings.token_type_embeddings"),
    (r"^layer_norm_emb", "embeddings.LayerNorm"),
    (r"^attentions\.(\d)\.q_lin", r"encoder.layer.\1.attention.self.query"),
    (r"^attentions\.(\d)\.k_lin", r"encoder.layer.\1.attention.self.key"),
    (r"^attentions\.(\d)\.v_lin", r"encoder.layer.\1.attention.self.value"),
    (r"^attentions\.(\d)\.out_lin", r"encoder.layer.\1.attention.output.dense"),
    (r"^layer_norm1\.(\d)", r"encoder.layer.\1.attention.output.LayerNorm"),
    (r"^ffns\.(\d)\.lin1", r"encoder.layer.\1.intermediate.dense"),
    (r"^ffns\.(\d)\.lin2", r"encoder.layer.\1.output.dense"),
    (r"^layer_norm2\.(\d)", r"encoder.layer.\1.output.LayerNorm"),
    (r"LayerNorm\.weight", "LayerNorm.gamma"),
]


def write_bert(folder, arrays, pieces, dtype=np.float32, **changes):
    """Writes `arrays`, which have XLM's names, as a BERT of three layers. Only two are read."""
    named = {}
    for name, array in arrays.items():
        for pattern, replacement in BERT_NAMES:
            name = regex.sub(pattern, replacement, name)
        named[f"bert.{name}"] = array.astype(dtype)
    settings = {
        "model_type": "bert",
        "num_hidden_layers": 3,
        "num_attention_heads": public_weights.HEADS,
        "layer_norm_eps": 1e-12,
        "max_position_embeddings": 40,
    }
    folder.mkdir(exist_ok=True)
    save_file(named, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(settings | changes))
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    (folder / "vocab.txt").write_text("\n".join([*SPECIAL, *pieces]), "utf-8")
    return str(folder)


def write_bilingual_bert(folder, pairs):
    """Writes a BERT in which the two words of each pair have nearly the same states."""
    rng, arrays = np.random.default_rng(0), public_weights.arrays()
    arrays = {
        name: np.ones_like(array) if regex.search("norm.*weight", name) else array / 20
        for name, array in arrays.items()
    }
    meanings = np.repeat(rng.normal(size=(2 + len(pairs), public_weights.WIDTH)), 2, axis=0)
    arrays["embeddings.weight"] = meanings + rng.normal(0, 0.05, meanings.shape)
    return write_bert(folder, arrays, [word for pair in pairs for word in pair])


class EncoderTest(TestCase):
    def test_the_states_match_an_independent_forward_pass(self):
        arrays = public_weights.arrays()
        arrays["lang_embeddings.weight"][:] = arrays["lang_embeddings.weight"][0]
        rows = np.random.default_rng(0).integers(20, size=(3, 7))
        expected = [public_weights.numpy_xlm(arrays, sentence, "aa") for sentence in rows]
        self.assertAllClose(
            PretrainedEncoder(write_bert(self.folder, arrays, []))(rows), expected, atol=2e-3
        )

    def test_bfloat16_weights_are_read_without_tensorflow(self):
        rounded = {
            name: a.astype(ml_dtypes.bfloat16) for name, a in public_weights.arrays().items()
        }
        write_bert(self.folder / "half", rounded, [], ml_dtypes.bfloat16)
        # Importing TensorFlow would add bfloat16 to NumPy, and hide its absence.
        code = (
            "import numpy as np; from data_prep.pretrained.bert import PretrainedEncoder;"
            "np.save('states', PretrainedEncoder('half')(np.array([[4, 5, 6]])))"
        )
        shell.python(code, self.folder, without=("tensorflow",))
        expected = PretrainedEncoder(write_bert(self.folder, rounded, []))(np.array([[4, 5, 6]]))
        self.assertAllClose(np.load(self.folder / "states.npy"), expected)

    def test_quantized_weights_are_refused(self):
        encoder = PretrainedEncoder(write_bert(self.folder, public_weights.arrays(), [], np.int8))
        with self.assertRefused("I8", "not quantized"):
            encoder(np.array([[4, 5, 6]]))

    @TestCase.cases(
        longest_first=(["Hauses"], False, [["Haus", "##es"]]),
        an_ending=(["Haus", f"{GLUE}es", "es"], False, [["Haus"], ["##es"], ["es"]]),
        marks=(["es", f"{GLUE}'es", f"{GLUE}'"], False, [["es"], ["'", "es"], ["'"]]),
        unknown=(["Hausx"], False, [["[UNK]"]]),
        lower_cased=(["ÉS"], True, [["es"]]),
    )
    def test_tokens_are_split_as_bert_splits_them(self, case):
        tokens, is_lower_cased, expected = case
        pieces = [*SPECIAL, "Ha", "Haus", "##us", "##e", "##es", "##s", "es", "'"]
        found = WordPieces(pieces, is_lower_cased).of_sentence(tokens)
        self.assertEqual([[pieces[row] for row in rows] for rows in found], expected)

    def test_a_small_budget_goes_to_the_sentences_with_new_words(self):
        forms = [f"w{number}" for number in range(80)]
        encoder = PretrainedEncoder(write_bilingual_bert(self.folder, np.reshape(forms, (-1, 2))))
        sentences = [forms[:4]] * 500 + [forms[start : start + 4] for start in range(0, 80, 4)]
        words = Words(forms, np.array([500] * 4 + [1] * 76), 80, None)
        found = word_vectors(encoder, sentences, words, tokens=100, language="aa")
        self.assertEqual(found.forms, forms)
        similarity = found.vectors @ found.vectors.T - 2 * np.eye(80)
        self.assertAllEqual(similarity.argmax(axis=1), np.arange(80) ^ 1)
        self.assertAllEqual(found.lookup(["W1", "none"]), [found.vectors[1], np.zeros(16)])

    def test_a_wrong_or_damaged_model_is_refused_with_the_cause(self):
        arrays = public_weights.arrays()
        with self.assertRefused("gpt2", "bert or xlm-roberta"):
            PretrainedEncoder(write_bert(self.folder, arrays, [], model_type="gpt2"))
        with self.assertRefused("lacks", "encoder.layer.2"):
            PretrainedEncoder(write_bert(self.folder, arrays, [], num_hidden_layers=6))(
                np.ones((1, 3), int)
            )
        with self.assertRefused("vocabulary"):
            PretrainedEncoder(write_bert(self.folder, arrays, []))(np.full((1, 3), 9999))
        with self.assertRefused("does not exist"):
            PretrainedEncoder(str(self.folder / "missing"))
        with self.assertRefused("--init", "--encoder"):
            toy.config(data__encoder="x", train__init="y")

    @pytest.mark.slow
    def test_the_encoder_decides_where_the_texts_show_nothing_and_the_scores_say_so(self):
        texts = [toy.unrelated_lines(seed) for seed in (0, 1)]
        words = [[word for word, _ in Counter(" ".join(t).split()).most_common()] for t in texts]
        pairs = list(zip(*words, strict=False))
        keys = {
            "data__mono": [
                f"{label}={self.file(label, f'.{chr(10)}'.join(text))}"
                for label, text in zip(toy.LANGUAGES, texts, strict=True)
            ],
            "data__dev": [],
            "data__test": [],
            "data__encoder": write_bilingual_bert(self.folder / "tiny-bert", pairs),
        }
        for recipe in ({"recipe": "quick"}, {"recipe": "teacher", "teacher__rounds": 0}):
            data = toy.prepared(toy.config(**keys, **recipe))
            self.assertRegex(data.caveats[0], "not unsupervised.*outside weights of tiny-bert")
            self.assertIn("encoder", data.external_hashes)
            for direction in BOTH_DIRECTIONS:
                is_right = [
                    data.pipeline.look_up(pair[direction.source], direction)
                    == pair[direction.target]
                    for pair in pairs[:200]
                ]
                self.assertGreater(np.mean(is_right), 0.8, recipe)

    @TestCase.cases(
        bert="google-bert/bert-base-multilingual-cased", xlm_r="FacebookAI/xlm-roberta-base"
    )
    @pytest.mark.full
    def test_public_encoders_match_hugging_face(self, name):
        import torch
        import transformers

        line, encoder = "Die Straßenbahn kam heute, wie immer, zu spät.", PretrainedEncoder(name)
        subwords = encoder.subwords
        rows = [subwords.opening, *sum(subwords.of_sentence(tokenize(line)), []), subwords.closing]
        self.assertEqual(rows, transformers.AutoTokenizer.from_pretrained(name)(line)["input_ids"])
        model = transformers.AutoModel.from_pretrained(name)
        expected = model(torch.tensor([rows]), output_hidden_states=True).hidden_states[8]
        self.assertAllClose(encoder(np.array([rows])), expected.detach().numpy(), atol=0.005)
