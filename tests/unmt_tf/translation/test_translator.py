"""The `Translator` around a back end that needs no model."""

from tests.support import shell, toy
from tests.support.base import TestCase

PROGRAM = """
from pathlib import Path
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.api import Translator

pipeline = TextPipeline.load(Path({folder!r}))


class SaysOneThing:
    def translate(self, sources, direction, beam=None):
        print(len(sources), direction.name(pipeline.languages), beam)
        return [pipeline.codecs[direction.target].encode({words!r}).ids for _ in sources]


print(*Translator(pipeline, SaysOneThing()).translate({lines!r}, "bb", beam=3), sep="|")
"""


class TranslatorTest(TestCase):
    def test_its_text_side_works_with_any_back_end_and_without_tensorflow(self):
        source, target = (toy.lines("test", language)[0][:-1] for language in toy.LANGUAGES)
        code = PROGRAM.format(
            folder=str(toy.prepared().pipeline_folder),
            words=target.split(),
            lines=[f"{source}.", "", "***", f"{source} Merkel"],
        )
        calls, lines = shell.python(code, self.folder, without=("tensorflow", "keras")).splitlines()
        self.assertEqual(calls, "2 aa-bb 3")
        self.assertEqual(lines.split("|"), [f"{target}.", "", "***", f"{target} Merkel"])
