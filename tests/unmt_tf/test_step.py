from unittest import mock

import numpy as np
import tensorflow as tf

from tests import toy
from tests.base import TestCase
from unmt_tf.data.batches import Batch, Batches
from unmt_tf.objectives.back_translation import BackTranslation
from unmt_tf.objectives.denoising import Denoising
from unmt_tf.training.learner import Learner

TABLE = {"embeddings"}
HEADS = {"naive": set(), "autoencoder": {"head"}, "bow": {"head"}, "gan": {"head"}}


def learner(config, devices=1):
    strategy = tf.distribute.MirroredStrategy([f"CPU:{index}" for index in range(devices)])
    return Learner(config, toy.prepared(), strategy)


def batch(more_rows=0, more_columns=0):
    data = toy.prepared()
    arrays = Batches(data.real(), data.word_by_word(), tokens=40, buckets=1, seed=[0])(0)
    padding = [(0, 0), (0, more_rows), (0, more_columns)]
    return Batch(*(tf.constant(np.pad(each, padding[: each.ndim])) for each in arrays))


def share(word_by_word):
    return {"back_translation.word_by_word": tf.constant(word_by_word, tf.float32)}


class ObjectivesTest(TestCase):
    def build(self, reg, **overrides):
        config = toy.config(reg, **overrides)
        self.state = learner(config).state
        model, regularizer = self.state.model, self.state.regularizer
        if regularizer:
            regularizer.refresh(tf.convert_to_tensor(model.embeddings.table))
        self.denoising = Denoising(config, model)
        self.back_translation = BackTranslation(config, model, regularizer)

    def losses(self, batch, word_by_word):
        return {
            name: loss
            for each in (self.denoising, self.back_translation)
            for losses in each.losses(each.example(batch, share(word_by_word))).values()
            for name, loss in losses.items()
        }

    def parts(self):
        model, regularizer = self.state.model, self.state.regularizer
        adversary = self.state.group(adversary=True)
        heads = [v for v in regularizer.trainable_variables if all(v is not a for a in adversary)]
        parts = {"embeddings": [model.embeddings.table], "head": heads, "adversary": adversary}
        for name in ("encoder", "decoder"):
            blocks = getattr(model, name).blocks
            parts[name] = [variable for block in blocks for variable in block.trainable_variables]
        return parts

    @TestCase.cases(**{name: name for name in HEADS})
    def test_which_variables_each_loss_reaches(self, reg):
        """The tape also watches generation, which uses the encoder and the decoder."""
        self.build(reg)
        with tf.GradientTape(persistent=True) as tape:
            losses = self.losses(batch(), word_by_word=0)
        self.assertLen(losses, 8 if reg in ("gan", "autoencoder") else 6)
        for name, loss in losses.items():
            group, reached = self.state.group(loss.adversary), set()
            gradients = tape.gradient(loss.total, group, unconnected_gradients="zero")
            moved = {id(v) for v, g in zip(group, gradients, strict=True) if tf.norm(g) > 0}
            reached = {part for part, own in self.parts().items() if moved & set(map(id, own))}
            if name.startswith(("denoising", "back_translation")):
                self.assertEqual(reached, {"embeddings", "encoder", "decoder"}, name)
            elif name.startswith("gan_d"):
                self.assertEqual(reached, {"adversary"}, name)
            else:
                self.assertEqual(reached, TABLE | HEADS[reg], name)

    def test_no_gradient_passes_through_generation(self):
        self.build("none")
        variables = self.state.trainable_variables

        def gradients(make_example):
            with tf.GradientTape() as tape:
                losses = self.back_translation.losses(make_example())["back_translation.weight"]
                total = sum(loss.total for loss in losses.values())
            return list(map(tf.convert_to_tensor, tape.gradient(total, variables)))

        fixed = self.back_translation.example(batch(), share(0))
        live = gradients(lambda: self.back_translation.example(batch(), share(0)))
        self.assertAllClose(live, gradients(lambda: fixed))

    def test_synthetic_sources_come_from_the_model_or_the_lexicon(self):
        self.build("none")
        given, pieces = batch(), [codec.ids for codec in toy.prepared().pipeline.codecs]
        lexicon = np.concatenate(given.word_by_word)
        self.assertAllEqual(self.back_translation.example(given, share(1)).clean_source, lexicon)
        example = self.back_translation.example(given, share(0))
        self.assertNotAllEqual(example.clean_source, lexicon)
        self.assertAllEqual(example.target, np.concatenate(given.ids))
        for language, half in enumerate(np.split(example.clean_source.numpy(), 2)):
            self.assertFalse(np.isin(half, pieces[language]).any())
            self.assertTrue(np.isin(half, pieces[1 - language]).any())

    @TestCase.cases(**{name: name for name in HEADS})
    def test_padding_changes_no_loss_and_no_gradient(self, reg):
        self.build(reg)
        results = []
        for given in (batch(), batch(more_rows=2, more_columns=3)):
            with tf.GradientTape() as tape:
                losses = self.losses(given, word_by_word=1)
                total = sum(loss.total / loss.count for loss in losses.values())
            gradients = tape.gradient(total, self.state.trainable_variables)
            results.append([losses, list(map(tf.convert_to_tensor, gradients))])
        self.assertAllClose(*results, rtol=1e-4, atol=1e-5)


class StepTest(TestCase):
    def test_two_devices_give_the_update_of_one(self):
        # A large epsilon keeps Adam from magnifying the rounding of gradients near zero.
        config = toy.config(
            "gan",
            back_translation__word_by_word=0.5,
            back_translation__batch_tokens=45,
            optimizer__epsilon=1e-3,
            optimizer__clip_norm=1,
            train__steps=3,
        )
        one, two = learner(config), learner(config, devices=2)
        before = one.state.get_weights()
        for step in (1, 2, 3):
            self.assertAllClose(one.learn(step), two.learn(step), rtol=1e-4)
        self.assertNotAllClose(one.state.get_weights()[0], before[0], atol=1e-4)
        self.assertAllClose(one.state.get_weights(), two.state.get_weights(), atol=1e-5)
        for variable in two.state.variables:
            self.assertAllEqual(*variable.value.values)

    def test_weights_scale_their_losses_and_bad_gradients_are_skipped(self):
        own = learner(toy.config("bow"))
        head, model = own.state.regularizer, own.state.model

        def changed(**values):
            before = [part.get_weights() for part in (head, model.encoder.norm)]
            keys = ["denoising.weight", "back_translation.weight", "reg.weight"]
            weights = {key: values.get(key.partition(".")[0], 0) for key in keys}
            scheduled = weights | {"back_translation.word_by_word": 1, "learning_rate": 0.01}
            with mock.patch("unmt_tf.training.learner.scheduled_values", return_value=scheduled):
                norm = float(own.learn(1).gradient_norm)
            after = [part.get_weights() for part in (head, model.encoder.norm)]
            return [bool((a[0] != b[0]).any()) for a, b in zip(before, after, strict=True)], norm

        self.assertEqual(changed(), ([False, False], 0))
        self.assertEqual(changed(reg=1)[0], [True, False])
        moved, norm = changed(denoising=np.inf)
        self.assertEqual(moved, [False, False])
        self.assertFalse(np.isfinite(norm))
        self.assertEqual(changed(denoising=1)[0], [True, True])
