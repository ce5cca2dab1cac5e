"""The supervised objective."""

import pytest
import tensorflow as tf

from tests.support import toy
from tests.support.base import TestCase
from unmt_tf.api.evaluation import evaluate_model
from unmt_tf.model.saving import new_model
from unmt_tf.training.cluster import Cluster
from unmt_tf.training.data.batches import WHOLE_BATCH
from unmt_tf.training.loop import Loop
from unmt_tf.training.objectives.likelihood import translate_together
from unmt_tf.training.objectives.parallel import Parallel


class ParallelTest(TestCase):
    def test_the_parallel_batch_and_weight_follow_the_number_of_pairs(self):
        for count, tokens in [(50, 50), (300, 200)]:
            config = toy.config(data__parallel=toy.parallel_files(count), train__steps=150)
            data = toy.prepared(config)
            model = new_model(config.model, data.pipeline)
            objective = Parallel(config, model, data)
            batch = tf.nest.map_structure(tf.constant, objective.read(1, WHOLE_BATCH))
            example = objective.example(batch, {})
            directions = {"parallel": objective.directions}
            translated = translate_together(model, {"parallel": example}, directions, 0.0)
            plain = translated["parallel"].losses[1]
            weighted = objective.losses(example, translated)["parallel.weight"]["parallel/aa-bb"]
            self.assertNear(float(plain.count), tokens, 0.2 * tokens)
            self.assertNear(float(weighted.total / plain.total), tokens / 200, 0.2 * tokens / 200)

    @pytest.mark.slow
    def test_parallel_text_alone_learns_to_translate_and_the_scores_say_so(self):
        config = toy.config(
            data__parallel=toy.parallel_files(1000),
            denoising__weight=0,
            back_translation__weight=0,
            back_translation__word_by_word=0,
            model__embedding_init="normal",
            train__steps=700,
        )
        data = toy.prepared(config)
        Loop(self.folder, config, data, Cluster()).train()
        for scores in evaluate_model(self.folder / "best", data.lines("test")).scores.values():
            self.assertGreater(scores["bleu"], 70)
            self.assertIn("parallel sentences", scores["caveats"][0])
