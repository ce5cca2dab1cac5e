import dataclasses

from data_prep.vocabulary.joint_codec import JointCodec, JointVocabulary, Preprocessing
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.subwords import Merges
from tests.support import scripted
from tests.support.base import TestCase
from unmt_tf.exports.subword_models import save_without_paths


class SubwordModelsTest(TestCase):
    def saved_models(self):
        return b"".join(path.read_bytes() for path in self.folder.glob("*.model"))

    @TestCase.cases(by_language="plain", joint="moses")
    def test_a_saved_pipeline_names_no_file_and_encodes_alike(self, kind):
        pipeline = scripted.pipeline(kind)
        pipeline.save(self.folder)
        self.assertIn(b"/rules.tsv", self.saved_models())
        save_without_paths(pipeline, self.folder)
        self.assertNotIn(b"/rules.tsv", self.saved_models())
        for ours, loaded in zip(
            pipeline.codecs, TextPipeline.load(self.folder).codecs, strict=True
        ):
            self.assertEqual(loaded.word_ids, ours.word_ids)

    def test_bpe_merges_are_saved_unchanged(self):
        splitter = Merges.read(self.file("codes", "d e 9\nde r</w> 8\n"))
        pipeline = scripted.pipeline("moses")
        vocabulary, ids = JointVocabulary.from_counts([{"der": 5}, {"the": 5}], splitter, 400)
        codecs = [
            JointCodec(codec.words, codec.casing, vocabulary, own_ids, Preprocessing())
            for codec, own_ids in zip(pipeline.codecs, ids, strict=True)
        ]
        save_without_paths(dataclasses.replace(pipeline, codecs=codecs), self.folder)
        self.assertEqual(self.saved_models(), splitter.model)
