"""Pre-training and the baselines of Table 1, against NumPy and by what their gradients reach."""

from unittest import mock

import numpy as np
import tensorflow as tf

from data_prep.lexicon.similarity import csls, unit
from data_prep.vocabulary.symbols import BLANK, PAD
from tests.support import toy
from tests.support.base import TestCase
from unmt_tf.regularizers.base import Loss
from unmt_tf.training.data.batches import WHOLE_BATCH
from unmt_tf.training.learner import Learner
from unmt_tf.training.objectives import agreement


def judged(discriminator, x):
    for layer in discriminator.linears:
        logits = x @ layer.kernel.numpy() + layer.bias.numpy()
        x = np.maximum(logits, 0.2 * logits)
    return 1 / (1 + np.exp(-logits[..., 0]))


def entropy(p, label):
    return np.mean(-label * np.log(p) - (1 - label) * np.log(1 - p))


class ObjectiveTest(TestCase):
    def build(self, name, **overrides):
        keys = {"back_translation__weight": 0, "model__embeddings": "untied", "model__dropout": 0}
        config = toy.config(**keys | {f"{name}__weight": 1} | overrides)
        learner = Learner(config, toy.prepared(), tf.distribute.get_strategy())
        self.step, self.state, self.model = learner.step, learner.state, learner.state.model
        self.objective = self.step.objectives[name]
        self.objective.before_step(1)
        self.examples = {
            key: objective.example(
                tf.nest.map_structure(tf.constant, objective.read(1, WHOLE_BATCH)), {}
            )
            for key, objective in self.step.objectives.items()
        }

    def losses(self):
        """Each loss's mean, and the parts that the step would train on it."""
        model, head = self.model, self.objective.head
        parts = {
            "encoder matrix": [model.embeddings.encoder_matrix],
            "decoder matrix": [model.embeddings.decoder_matrix],
            "encoder": model.encoder.blocks[0].trainable_variables,
            "decoder": model.decoder.blocks[0].trainable_variables,
            "head": head.trainable_variables if head else [],
        }
        with tf.GradientTape(persistent=True) as tape:
            losses = {term.name: term.loss for term in self.step.terms(self.examples)}
        reached = {}
        for name, loss in losses.items():
            group = (
                self.state.adversary_variables() if loss.adversary else self.state.main_variables()
            )
            found = zip(group, tape.gradient(loss.total, group), strict=True)
            moved = {id(v) for v, g in found if g is not None and tf.norm(tf.convert_to_tensor(g))}
            reached[name] = {
                part for part, variables in parts.items() if moved & set(map(id, variables))
            }
        return {name: loss.total / loss.count for name, loss in losses.items()}, reached

    def test_the_encoder_adversary(self):
        self.build("adversarial")
        means, reached = self.losses()
        source = np.split(self.examples["denoising"].source.numpy(), 2)[1]
        states = self.model.encode(tf.constant(source), (1,)).states.numpy()
        p = judged(self.objective.head, states[source != PAD])
        self.assertAllClose(means["adversarial_d/bb"], entropy(p, 0.9), rtol=1e-4)
        self.assertAllClose(means["adversarial_encoder/bb"], entropy(p, 0.1), rtol=1e-4)
        self.assertEqual(reached["adversarial_d/aa"], {"head"})
        self.assertEqual(reached["adversarial_encoder/aa"], {"encoder matrix", "encoder"})

    def test_agreement_by_regularization(self):
        self.build("agreement", agreement__form="regularization", agreement__pairs=10)
        embeddings, (first, second) = self.model.embeddings, toy.prepared().real()
        embeddings.decoder_matrix.assign_add(
            np.random.default_rng(0).normal(0, 0.1, embeddings.encoder_matrix.shape).astype("f")
        )
        self.objective.before_step(1)
        x = unit(embeddings.encoder_matrix.numpy()[np.setdiff1d(first.ids, range(13))])
        y = unit(embeddings.decoder_matrix.numpy()[np.setdiff1d(second.ids, range(13))])
        scores = csls(x @ y.T)
        best = np.argsort(-scores.max(axis=1))[:10]
        cosines = (x[best] * y[scores[best].argmax(axis=1)]).sum(axis=1)
        means, reached = self.losses()
        self.assertAllClose(means["agreement/aa-bb"], 1 - cosines.mean(), atol=1e-5)
        self.assertEqual(reached["agreement/bb-aa"], {"encoder matrix", "decoder matrix"})

    def test_adversarial_agreement(self):
        self.build("agreement", agreement__hidden=16)
        self.enterContext(mock.patch.object(agreement, "_DROPOUT", 0))
        head, embeddings, ids = (
            self.objective.head,
            self.model.embeddings,
            self.examples["agreement"][0],
        )
        w = np.random.default_rng(0).normal(0, 0.2, (48, 48))
        head.maps[0].kernel.assign(w)
        fake = judged(head.discriminators[0], embeddings.encoder_matrix.numpy()[ids[0]] @ w)
        real = judged(head.discriminators[0], embeddings.decoder_matrix.numpy()[ids[1]])
        means, reached = self.losses()
        self.assertAllClose(means["agreement_d/aa-bb"], entropy(fake, 0.1) + entropy(real, 0.9))
        self.assertAllClose(means["agreement_g/aa-bb"], entropy(fake, 0.9) + entropy(real, 0.1))
        self.assertEqual(reached["agreement_d/aa-bb"], {"head"})
        self.assertEqual(reached["agreement_g/aa-bb"], {"head", "encoder matrix", "decoder matrix"})
        self.objective.after_step(1)
        self.assertAllClose(head.maps[0].kernel.numpy(), 1.001 * w - 0.001 * w @ w.T @ w)

    @TestCase.cases(mlm="mlm", mass="mass", mbart="mbart")
    def test_pretraining_scores_the_hidden_tokens_alone(self, kind):
        keys = {"objective": kind, "window": 24, "batch_tokens": 48, "rate": 0.4}
        overrides = {f"pretraining__{key}": value for key, value in keys.items()}
        self.build("pretraining", denoising__weight=0, train__label_smoothing=0, **overrides)
        rows = (np.split(array.numpy(), 2)[1] for array in self.examples["pretraining"][:3])
        model, output, values = self.model, self.model.embeddings.output_layer(1), []
        for source, clean, positions in zip(*rows, strict=True):
            source, positions = source[source != PAD], positions[positions >= 0]
            encoded = model.encode(tf.constant([source]), (1,))
            if kind == "mlm":
                states = encoded.states.numpy()[0, positions]
            else:
                seen = np.flatnonzero((source != BLANK) | (kind == "mbart"))
                encoded = type(encoded)(*(tf.gather(array, seen, axis=1) for array in encoded))
                span = tf.constant([positions])
                states = model(encoded, tf.constant([clean]), languages=(1,), positions=span)[0]
            log_p = tf.nn.log_softmax(output.logits(states)).numpy()
            columns = model.embeddings.to_columns(clean[positions], (1,))
            values += list(-log_p[np.arange(len(positions)), columns])
        means, reached = self.losses()
        self.assertAllClose(means[f"{kind}/bb"], np.mean(values), rtol=1e-4)
        self.assertEqual("decoder" in reached[f"{kind}/bb"], kind != "mlm")


class PairTest(TestCase):
    @TestCase.cases(padded=0, packed=48)
    def test_a_regularizer_gets_the_terms_of_eq_2_for_its_direction(self, packing):
        config = toy.config("naive", train__packing=packing, train__buckets=1)
        step = Learner(config, toy.prepared(), tf.distribute.get_strategy()).step
        values = {"back_translation.word_by_word": 1.0, "back_translation.noisy": 0.0, "noise": 0.0}
        examples = {
            name: objective.example(
                tf.nest.map_structure(tf.constant, objective.read(1, WHOLE_BATCH)), values
            )
            for name, objective in step.objectives.items()
        }
        step.objectives["back_translation"].head = lambda pair: {
            "terms": Loss.over(pair.translation_losses, tf.cast(pair.real.ids != PAD, tf.float32))
        }
        totals = {term.name: term.loss.total for term in step.terms(examples)}
        for direction in ("aa-bb", "bb-aa"):
            self.assertAllClose(
                totals[f"terms/{direction}"], totals[f"back_translation/{direction}"], rtol=1e-5
            )
