"""Public weights: the same outputs as their own models, and one line for a wrong file."""

import dataclasses
import json
import os
import pickle
import shutil
from unittest import mock

import pytest
import tensorflow as tf
from huggingface_hub import constants
from safetensors.numpy import load_file, save_file

from data_prep.pretrained import open_checkpoint
from data_prep.pretrained.weights import Repository
from data_prep.vocabulary.symbols import EOS
from tests.support import public_weights, toy
from tests.support.base import TestCase
from tests.support.public_weights import (
    SUBWORDS,
    arrays,
    numpy_xlm,
    write_hugging_face,
    write_original,
)
from unmt_tf.api.planning import make_plan
from unmt_tf.api.preparation import prepare_data
from unmt_tf.training.learner import Learner

XLM_R = "FacebookAI/xlm-roberta-base"


def xlm_rows(line):
    words = line.rstrip(".").split()
    subwords = [subword for word in words for subword in (word[:2], f"{word[2:]}</w>")]
    return [1, *map(SUBWORDS.index, [*subwords, ".</w>"]), 1]


class ImportingCase(TestCase):
    def setUp(self):
        super().setUp()
        self.lines = [toy.lines("test", language)[0] for language in toy.LANGUAGES]

    def load(self, source, layers=public_weights.LAYERS):
        keys = {
            "data.pretrained": str(source),
            "model.layers": layers,
            "text.vocabulary_size": 8000,
        }
        request = toy.request(recipe="xlm", **keys)
        shape = ("model.width", "model.heads", "model.feed_forward")  # The weights bring theirs.
        values = {key: value for key, value in request.values.items() if key not in shape}
        config = make_plan(dataclasses.replace(request, values=values)).config
        data = toy.prepared(config)
        self.assertRegex("".join(data.caveats), "outside text")
        self.model = Learner(config, data, tf.distribute.get_strategy()).state.model
        self.pipeline = data.pipeline

    def ids(self, language):
        tokens = self.pipeline.tokenizers[language].tokenize(self.lines[language])
        return tf.constant([[*self.pipeline.codecs[language].encode(tokens)[0], EOS]])

    def encoded(self, language):
        return self.model.encode(self.ids(language), (language,))

    def token_logits(self, states, language):
        """At each position, the logit of each of the sentence's own tokens."""
        embeddings = self.model.embeddings
        columns = embeddings.to_columns(self.ids(language), (language,))[0]
        return embeddings.output_layer(language).logits(states).numpy()[:, columns]

    def assertMatchesNumPy(self, weights):
        for index, language in enumerate(toy.LANGUAGES):
            expected = numpy_xlm(weights, xlm_rows(self.lines[index]), language)
            self.assertAllClose(self.encoded(index).states[0], expected, atol=1e-4)


class SafetensorsTest(ImportingCase):
    def test_xlm_matches_numpy_initializes_the_decoder_too_and_keeps_only_the_texts_subwords(self):
        self.load(write_hugging_face(self.folder / "xlm"))
        self.assertMatchesNumPy(arrays())
        blocks = self.model.encoder.blocks[1], self.model.decoder.blocks[1]
        for part in ("attention", "feed_forward"):
            self.assertAllClose(*(getattr(block, part).get_weights() for block in blocks))
        self.assertNotIn("unused ", self.pipeline.codecs[0].subwords)


@pytest.mark.full
class ParityTest(ImportingCase):
    def test_an_original_xlm_file_matches_numpy(self):
        self.load(write_original(self.folder / "mlm.pth", model=arrays()))
        self.assertMatchesNumPy(arrays())

    def test_an_original_file_may_have_the_names_of_numpy_1(self):
        path = write_original(self.folder / "mlm.pth", model=arrays())
        self.assertIn(b"numpy._core.multiarray\nscalar", path.read_bytes())
        path.write_bytes(path.read_bytes().replace(b"numpy._core.", b"numpy.core."))
        self.assertEqual(open_checkpoint(str(path), toy.LANGUAGES).layers, public_weights.LAYERS)

    def test_an_original_mass_file_matches_numpy_in_both_directions(self):
        encoder, decoder = arrays(), arrays(1, is_mass_decoder=True)
        self.load(write_original(self.folder / "mass.pth", encoder=encoder, decoder=decoder))
        for to, language in enumerate(toy.LANGUAGES):
            source = numpy_xlm(encoder, xlm_rows(self.lines[1 - to]), toy.LANGUAGES[1 - to])
            rows = xlm_rows(self.lines[to])
            states = numpy_xlm(decoder, rows[:-1], language, source)
            logits = states @ decoder["embeddings.weight"].T + decoder["pred_layer.proj.bias"]
            found = self.model(self.encoded(1 - to), self.ids(to), languages=(to,))[0]
            self.assertAllClose(self.token_logits(found, to), logits[:, rows[1:]], atol=1e-4)

    @TestCase.cases(safetensors=False, pytorch=True)
    def test_a_random_xlm_matches_hugging_face(self, as_pickle):
        import torch
        import transformers

        config = transformers.XLMConfig(vocab_size=len(SUBWORDS), **public_weights.SETTINGS)
        theirs, folder = transformers.XLMWithLMHeadModel(config).eval(), self.folder / "xlm"
        torch.manual_seed(0)
        for parameter in theirs.parameters():
            parameter.data.normal_(0, 0.4)
        theirs.save_pretrained(folder)
        if as_pickle:
            (folder / "model.safetensors").unlink()
            torch.save(theirs.state_dict(), folder / "pytorch_model.bin")
        public_weights.write_vocabulary(folder)
        self.load(folder)
        for index, language in enumerate(toy.LANGUAGES):
            rows = torch.tensor([xlm_rows(self.lines[index])])
            logits = theirs(rows, langs=torch.full_like(rows, config.lang2id[language])).logits
            found = self.token_logits(self.encoded(index).states[0], index)
            self.assertAllClose(found, logits[0][:, rows[0, 1:]].detach().numpy(), atol=1e-4)

    @TestCase.cases(whole=12, fewer_layers=2)
    def test_the_real_xlm_r_matches_hugging_face(self, layers):
        import transformers

        self.load(XLM_R, layers)
        tokenizer = transformers.AutoTokenizer.from_pretrained(XLM_R)
        theirs = transformers.AutoModel.from_pretrained(XLM_R).eval()
        for index, line in enumerate(self.lines):
            tokens = tokenizer(line.replace(".", " ."), return_tensors="pt")
            states = theirs(**tokens, output_hidden_states=True).hidden_states[layers]
            self.assertAllClose(self.encoded(index).states, states.detach().numpy(), atol=1e-3)
        self.assertLess(len(self.pipeline.codecs[0].subwords), 300)


class OfflineHubTest(TestCase):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.object(constants, "HF_HUB_OFFLINE", True))
        self.enterContext(mock.patch.object(constants, "HF_HUB_CACHE", str(self.folder)))

    @TestCase.cases(with_owner="owner/tiny-xlm", without="tiny-xlm")
    def test_a_cached_model_needs_only_one_kind_of_weights(self, name):
        cached, commit = self.folder / f"models--{name.replace('/', '--')}", "0" * 40
        for path, text in {
            "refs/main": commit,
            f"snapshots/{commit}/pytorch_model.bin": "",
        }.items():
            (cached / path).parent.mkdir(parents=True)
            (cached / path).write_text(text)
        found = Repository(name).file("model.safetensors", "pytorch_model.bin")
        self.assertEqual(found.name, "pytorch_model.bin")
        shutil.rmtree(cached)
        with self.assertRefused(name, "not a folder", "network"):
            Repository(name).file("config.json")


class _Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


class WrongFileTest(TestCase):
    def assertNamed(self, source, *causes):
        with self.assertRefused(source.name, *causes):
            open_checkpoint(str(source), toy.LANGUAGES)

    @TestCase.cases(
        kind=({"model_type": "gpt2"}, "type gpt2"),
        width=({"emb_dim": 32}, "wrong width"),
        languages=({"lang2id": {"de": 0, "en": 1}}, "is for de, en"),
        layout=({"model_type": "xlm-roberta"}, "no sentencepiece.bpe.model"),
    )
    def test_settings_that_do_not_match_the_checkpoint_are_refused(self, case):
        self.assertNamed(write_hugging_face(self.folder / "model", **case[0]), case[1])

    def test_missing_or_damaged_weights_are_refused(self):
        folder = write_hugging_face(self.folder / "model")
        weights = folder / "model.safetensors"
        save_file({n: a for n, a in load_file(weights).items() if "1.q_lin" not in n}, weights)
        self.assertNamed(folder, "lacks", "q_lin")
        weights.write_bytes(weights.read_bytes()[:-99])
        self.assertNamed(folder, "damaged")
        weights.unlink()
        self.assertNamed(folder, "no model.safetensors")

    def test_a_lower_cased_model_needs_lower_cased_text(self):
        folder = write_hugging_face(self.folder / "model")
        rows = {subword: row for row, subword in enumerate(SUBWORDS) if subword == subword.lower()}
        (folder / "vocab.json").write_text(json.dumps(rows))
        keys = {"data__pretrained": str(folder), "back_translation__word_by_word": 0}
        with self.assertRefused("lower-case", "text.lower=true"):
            prepare_data(toy.config(recipe="random", **keys))
        codec = prepare_data(toy.config(recipe="random", text__lower=True, **keys)).pipeline.codecs[
            0
        ]
        self.assertEmpty(codec.encode(toy.lines("test", "aa")[0][:-1].split()).copied)

    def test_more_layers_than_the_checkpoint_has_are_refused(self):
        folder = write_hugging_face(self.folder / "model")
        with self.assertRefused("has 2 layers", "model.layers"):
            make_plan(toy.request(data__pretrained=str(folder), model__layers=3))

    def test_a_file_that_is_not_a_checkpoint_or_would_run_code(self):
        """Without PyTorch the line says to install it."""
        marker = self.folder / "ran"
        for content in (b"2 3\nword 1 2 3\n", b"", pickle.dumps({"model": _Payload(marker)}, 2)):
            self.assertNamed(self.file("model.pth", content), "PyTorch")
        self.assertFalse(marker.exists())

    @pytest.mark.full
    def test_a_pytorch_file_of_another_kind_or_with_code_is_refused(self):
        import torch

        marker, path = self.folder / "ran", self.folder / "model.pth"
        for content, cause in [
            ({"model": _Payload(marker)}, "plain data"),
            ({"weight": torch.ones(2)}, "not an XLM"),
            (torch.ones(2), "damaged"),
        ]:
            torch.save(content, path)
            self.assertNamed(path, cause)
        self.assertFalse(marker.exists())
        write_original(path, model=arrays()).with_name("codes_aabb").unlink()
        self.assertNamed(path, "codes_aabb")
