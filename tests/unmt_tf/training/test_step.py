import functools
from unittest import mock

import numpy as np
import pytest
import tensorflow as tf

from tests.support import toy
from tests.support.base import TestCase
from unmt_tf.model.precision import precision, product
from unmt_tf.training.cluster import Cluster
from unmt_tf.training.data.batches import WHOLE_BATCH, Batch
from unmt_tf.training.data.cached_pairs import SourceCache
from unmt_tf.training.data.pairs import LexiconPairs, PairBatch
from unmt_tf.training.learner import Learner
from unmt_tf.training.objectives.likelihood import translate_together

EMBEDDINGS = {"embeddings"}
HEADS = {"naive": set(), "autoencoder": {"head"}, "bow": {"head"}, "gan": {"head"}}


def learner(config, devices=1, cache=None):
    strategy = tf.distribute.MirroredStrategy([f"CPU:{index}" for index in range(devices)])
    return Learner(config, toy.prepared(), strategy, cache=cache)


def batch(more_rows=0, more_columns=0):
    arrays = LexiconPairs(toy.config(back_translation__batch_tokens=40), toy.prepared()).read(1)
    padding = [(0, 0), (0, more_rows), (0, more_columns)]
    return PairBatch(*(tf.constant(np.pad(array, padding[: array.ndim])) for array in arrays))


def share(word_by_word, noise=1.0, noisy=1.0):
    shares = {"word_by_word": tf.constant(word_by_word, tf.float32), "noisy": noisy}
    return {f"back_translation.{key}": value for key, value in shares.items()} | {"noise": noise}


def gradients_of(tape, loss, variables):
    found = tape.gradient(
        loss, [variable.value for variable in variables], unconnected_gradients="zero"
    )
    return list(map(tf.convert_to_tensor, found))


def trained_by(loss, state):
    return state.adversary_variables() if loss.adversary else state.main_variables()


class ObjectivesTest(TestCase):
    def build(self, reg, **overrides):
        config = toy.config(reg, train__precision="float32", **overrides)
        built = learner(config, cache=SourceCache(self.folder, Cluster()))
        self.state, self.step = built.state, built.step
        self.back_translation = built.objectives["back_translation"]
        if self.state.regularizer:
            self.state.regularizer.refresh(self.state.model.embeddings.encoder_vectors())

    def examples(self, pairs, word_by_word):
        batches = {"denoising": Batch(pairs.target, pairs.keys), "back_translation": pairs}
        return {
            name: objective.example(batches[name], share(word_by_word))
            for name, objective in self.step.objectives.items()
        }

    def losses(self, pairs, word_by_word):
        return {
            term.name: term.loss for term in self.step.terms(self.examples(pairs, word_by_word))
        }

    def parts(self):
        model, regularizer = self.state.model, self.state.regularizer
        adversary = self.state.adversary_variables()
        heads = [v for v in regularizer.trainable_variables if all(v is not a for a in adversary)]
        parts = {
            "embeddings": [model.embeddings.encoder_matrix],
            "head": heads,
            "adversary": adversary,
        }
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
            group = trained_by(loss, self.state)
            gradients = gradients_of(tape, loss.total, group)
            moved = {id(v) for v, g in zip(group, gradients, strict=True) if tf.norm(g) > 0}
            reached = {
                part for part, variables in self.parts().items() if moved & set(map(id, variables))
            }
            if name.startswith(("denoising", "back_translation")):
                self.assertEqual(reached, {"embeddings", "encoder", "decoder"}, name)
            elif name.startswith("gan_d"):
                self.assertEqual(reached, {"adversary"}, name)
            else:
                self.assertEqual(reached, EMBEDDINGS | HEADS[reg], name)

    def test_no_gradient_passes_through_generation(self):
        """Ids have no gradient anyway, so this mock of the search gives floats that do."""
        self.build("none")
        matrix, given = self.state.model.embeddings.encoder_matrix, batch()
        given = given._replace(source=tf.cast(given.source, tf.float32))
        with (
            tf.GradientTape() as tape,
            mock.patch("unmt_tf.training.data.pairs.generate", return_value=matrix[20, 0]),
        ):
            source = self.back_translation.example(given, share(0)).source
        self.assertAllEqual(source, np.full(source.shape, matrix.numpy()[20, 0]))
        self.assertIsNone(tape.gradient(source, matrix))

    def test_the_step_trains_the_discriminator_on_its_own_loss_alone(self):
        self.build("gan")
        examples = self.examples(batch(), 1)
        groups = self.state.main_variables(), self.state.adversary_variables()
        weights = {"denoising.weight": 0.0, "back_translation.weight": 0.0, "reg.weight": 2.0}
        with tf.GradientTape(persistent=True) as tape:
            losses = {name: loss.total / loss.count for name, _, loss in self.step.terms(examples)}
            totals = [2 * (losses[f"gan_{x}/aa-bb"] + losses[f"gan_{x}/bb-aa"]) for x in "gd"]
        expected = [
            gradients_of(tape, total, group) for total, group in zip(totals, groups, strict=True)
        ]
        _, found = self.step.gradients(examples, weights, None)
        self.assertAllClose(list(found), expected, atol=1e-5)

    def test_sharing_a_pass_changes_no_objectives_loss(self):
        self.build(
            "none", model__language_specific_layers=1, model__language="embedding", model__dropout=0
        )
        examples = {
            "denoising": self.examples(batch(), 1)["denoising"],
            "back_translation": self.examples(batch(1), 1)["back_translation"],
        }
        directions = {name: self.step.objectives[name].directions for name in examples}
        together = translate_together(self.state.model, examples, directions, 0.1)
        for name, example in examples.items():
            alone = translate_together(self.state.model, {name: example}, directions, 0.1)
            self.assertAllClose(alone[name].losses, together[name].losses, rtol=1e-5)

    def test_synthetic_sources_come_from_the_model_or_the_lexicon(self):
        self.build("none")
        given, subwords = batch(), [codec.ids for codec in toy.prepared().pipeline.codecs]
        lexicon = np.concatenate(given.source)
        self.assertAllEqual(self.back_translation.example(given, share(1)).clean_source, lexicon)
        example = self.back_translation.example(given, share(0))
        self.assertNotAllEqual(example.clean_source, lexicon)
        self.assertAllEqual(example.target, np.concatenate(given.target))
        for language, half in enumerate(np.split(example.clean_source.numpy(), 2)):
            self.assertFalse(np.isin(half, subwords[language]).any())
            self.assertTrue(np.isin(half, subwords[1 - language]).any())

    def test_cached_sources_get_noise_until_it_stops_and_the_regularizer_gets_none(self):
        self.build("none", back_translation__mode="online", back_translation__noise__drop=0.3)
        pairs = tf.nest.map_structure(tf.constant, self.back_translation.read(1, WHOLE_BATCH))
        cached = np.concatenate(pairs.source)
        noisy, plain = (self.back_translation.example(pairs, share(0, n)) for n in (1.0, 0.0))
        self.assertAllEqual([plain.source, noisy.clean_source], [cached, cached])
        self.assertLess(np.count_nonzero(noisy.source), 0.9 * np.count_nonzero(cached))

    def test_with_equal_shares_only_the_lexicons_sources_get_noise(self):
        self.build("none", back_translation__noise__blank=0.99)
        example = self.back_translation.example(batch(), share(0.5, noisy=0.5))
        from_lexicon = np.all(example.clean_source == np.concatenate(batch().source), axis=1)
        self.assertAllEqual(np.any(example.source != example.clean_source, axis=1), from_lexicon)
        self.assertEqual(set(from_lexicon), {True, False})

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


def comparable(**overrides):
    return toy.config("gan", **toy.COMPARABLE, **overrides)


def updates(trainee):
    return [trainee.learn(step) for step in (1, 2, 3)], trainee.state.get_weights()


@functools.cache
def one_device():
    return updates(learner(comparable()))


@pytest.mark.xdist_group("one_device")
class StepTest(TestCase):
    def assertSameUpdates(self, other):
        (reports, weights), (other_reports, other_weights) = one_device(), updates(other)
        self.assertAllClose(other_reports, reports, rtol=1e-4)
        self.assertAllClose(other_weights, weights, atol=1e-5)
        self.assertNotAllClose(weights[0], learner(comparable()).state.get_weights()[0], atol=1e-4)

    def test_two_devices_give_the_update_of_one(self):
        two = learner(comparable(), devices=2)
        self.assertSameUpdates(two)
        for variable in two.state.variables:
            self.assertAllEqual(*variable.value.values)

    @pytest.mark.full
    def test_accumulation_gives_the_update_of_the_whole_batch(self):
        self.assertSameUpdates(learner(comparable(train__accumulation=3)))

    def test_bfloat16_products_are_close_to_float32_and_so_are_their_gradients(self):
        x, kernel = (tf.random.stateless_normal(shape, [0, 0]) for shape in ([40, 30], [30, 20]))

        def results(name):
            with tf.GradientTape() as tape, precision(name):
                tape.watch([x, kernel])
                y = product(x, kernel)
                loss = tf.reduce_sum(y * tf.range(20.0) / 20)
            return y, tape.gradient(loss, [x, kernel])

        compiled = tf.function(results, jit_compile=True, autograph=False)
        self.assertAllClose(compiled("bfloat16"), compiled("float32"), atol=0.15)
        self.assertNotAllClose(compiled("bfloat16")[0], compiled("float32")[0], atol=1e-4)

    def test_weights_scale_their_losses_and_bad_gradients_are_skipped(self):
        trainee = learner(toy.config("bow"))
        head, model = trainee.state.regularizer, trainee.state.model

        def changed(**values):
            before = [part.get_weights() for part in (head, model.encoder.norm)]
            keys = ["denoising.weight", "back_translation.weight", "reg.weight"]
            weights = {key: values.get(key.partition(".")[0], 0) for key in keys}
            scheduled = weights | share(1) | {"learning_rate": 0.01}
            with mock.patch("unmt_tf.training.learner.scheduled_values", return_value=scheduled):
                norm = float(trainee.learn(1).gradient_norm)
            after = [part.get_weights() for part in (head, model.encoder.norm)]
            return [bool((a[0] != b[0]).any()) for a, b in zip(before, after, strict=True)], norm

        self.assertEqual(changed(), ([False, False], 0))
        self.assertEqual(changed(reg=1)[0], [True, False])
        moved, norm = changed(denoising=np.inf)
        self.assertEqual(moved, [False, False])
        self.assertFalse(np.isfinite(norm))
        self.assertEqual(changed(denoising=1)[0], [True, True])
