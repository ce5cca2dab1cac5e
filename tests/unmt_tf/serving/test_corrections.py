import errno
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from data_prep.corpora.sentence_pairs import read_sentence_pairs
from tests.support import scripted, shell
from tests.support.base import TestCase
from tests.support.serving import TO_ENGLISH, ServerCase, wait_until
from unmt_tf.translation.markup.memory import Memory
from unmt_tf.translation.presets import Presets

SAVED = (200, {"success": True})
TMX = (
    '<tmx><body><tu><tuv xml:lang="de"><seg>Haus</seg></tuv>'
    '<tuv xml:lang="en"><seg>Hut</seg></tuv></tu></body></tmx>'
)
KEEPS_SAVING = """
import itertools, pathlib, sys
from unmt_tf.serving.corrections import MemoryFile
file = MemoryFile(pathlib.Path(sys.argv[1]), ["de", "en"])
for number in itertools.count():
    file.add(lambda memory: [(f"Satz Nummer A{number}", "Other")])
    print(number, flush=True)
"""


class CorrectionsTest(ServerCase):
    def setUp(self):
        super().setUp()
        self.memory = self.folder / "memory.csv"

    def suggest(self, q, s, **parameters):
        return self.post("/suggest", {"q": q, "s": s, **TO_ENGLISH, **parameters})

    def text(self, q, **parameters):
        return self.translate(q, **parameters)[1]["translatedText"]

    def stored(self):
        return read_sentence_pairs(self.memory, ["de", "en"])

    def test_it_is_off_without_a_memory(self):
        self.start()
        self.assertFalse(self.get("/frontend/settings")[1]["suggestions"])
        status, answer = self.suggest("Haus", "Home")
        self.assertEqual(status, 403)
        self.assertIn("--memory", answer["error"])

    def test_a_correction_applies_at_once_both_ways_and_after_a_restart(self):
        self.start(memory=self.memory, api_key="key")
        self.assertTrue(self.get("/frontend/settings")[1]["suggestions"])
        self.assertEqual(self.suggest("Haus", "Wrong")[0], 403)
        for correction in ("Hut", "=Home", "=Home"):
            self.assertEqual(self.suggest("Haus", correction, api_key="key"), SAVED)
            self.assertEqual(self.text("Haus", api_key="key"), correction)
        self.assertEqual(self.stored(), [("Haus", "Hut"), ("Haus", "=Home")])
        self.assertIn('"\'=Home"', self.memory.read_text("utf-8"))
        self.stop()
        self.start(memory=self.memory)
        self.assertEqual(self.text("=Home", source="en", target="de"), "Haus")

    @TestCase.cases(
        sentences=("Er ging. Ist er gut?", "He left. Is he well?", 2),
        lines=("Er ging. Er sah.\n\nHaus", "He left. He looked.\n\nHome", 3),
        other_spacing=("Er ging. Er sah.", "He left.  He looked.", 3),
        joined_sentences=("Er ging. Er sah.", "He left and looked.", 1),
        other_order=("Er ging. Ist er gut?", "Is he well? He left.", 1),
        joined_lines=("Er ging\nin der Haus.", "He went home.", 1),
        added_line=("Er ging in der Haus.", "He went\nhome.", 1),
    )
    def test_a_text_is_cut_only_where_both_sides_match(self, case):
        text, correction, pairs = case
        self.start(memory=self.memory)
        self.assertEqual(self.suggest(text, correction), SAVED)
        self.assertLen(self.stored(), pairs)
        self.assertEqual(self.text(text), correction)

    def test_sentences_replace_an_earlier_whole_text_and_are_found_alone(self):
        self.start(memory=self.memory)
        for correction in ("He left and looked.", "He left. He looked."):
            self.suggest("Er ging. Er sah.", correction)
            self.assertEqual(self.text("Er ging. Er sah."), correction)
        self.assertEqual(self.text("Gut. Er sah."), "Good. He looked.")

    def test_an_existing_sheet_keeps_its_bytes_its_layout_its_mode_and_its_link(self):
        before = b"\xef\xbb\xbfsep=;\r\nnote;English;de-DE;draft\r\nmine;Loaf;Brot;Bread"
        sheet = self.file("sheet.csv", before)
        sheet.chmod(0o600)
        self.memory.symlink_to(sheet)
        self.start(memory=self.memory)
        self.assertEqual(self.suggest("Home", "Haus", source="en", target="de"), SAVED)
        self.assertEqual(sheet.read_bytes(), before + b'\r\n"";"Home";"Haus";""\r\n')
        self.assertEqual(sheet.stat().st_mode & 0o777, 0o600)

    def test_corrections_to_tmx_go_beside_it_and_are_read_with_it(self):
        memory = self.file("a.tmx", TMX)
        self.start(memory=memory)
        self.assertEqual(self.text("Haus"), "Hut")
        self.suggest("Haus", "Home")
        self.assertEqual(memory.read_text(), TMX)
        self.assertEqual(scripted.faithful().translate(["Haus"], "en", memory=memory), ["Home"])

    def test_an_exports_memory_applies_until_it_is_corrected(self):
        translator = scripted.faithful()
        translator.presets = Presets(Memory([("Haus", "Hut"), ("Brot", "Loaf")]))
        self.start(translator, memory=self.memory)
        self.suggest("Haus", "Home")
        self.assertEqual(self.text(["Haus", "Brot"]), ["Home", "Loaf"])

    def test_a_bad_request_or_a_full_disk_changes_nothing(self):
        self.start(memory=self.memory)
        self.suggest("Haus", "Home")
        for correction in ("", " \n", "a" * 20_001, "\ud800", ["Hut"]):
            self.assertEqual(self.suggest("Haus", correction)[0], 400)
        self.assertEqual(self.suggest("Haus", "Hut", target="de")[0], 400)
        with mock.patch("os.fsync", side_effect=OSError(errno.ENOSPC, "No space")):
            status, answer = self.suggest("Haus", "Hut")
        self.assertEqual(status, 500)
        self.assertNotIn(str(self.folder), answer["error"])
        self.assertEqual(self.stored(), [("Haus", "Home")])

    def test_it_follows_an_edited_sheet_and_leaves_a_broken_one_alone(self):
        self.start(memory=self.memory)
        self.memory.write_text("de,en\nHaus,Home\n")
        self.assertEqual(self.text("Haus"), "Home")
        self.memory.write_text('de,en\n"Haus')
        self.assertEqual(self.text("Haus"), "Home")
        self.assertEqual(self.suggest("Haus", "Hut")[0], 500)
        self.assertEqual(self.memory.read_text(), 'de,en\n"Haus')

    def test_no_save_is_lost_among_threads_and_a_process_that_is_killed(self):
        self.start(memory=self.memory)
        pairs = [(f"Haus {number}", f"Home {number}") for number in range(8)]
        command = [sys.executable, "-c", KEEPS_SAVING, self.memory]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=shell.ENVIRONMENT) as other:
            self.addCleanup(other.kill)
            wait_until(self.memory.exists)
            with ThreadPoolExecutor(4) as threads:
                answers = threads.map(lambda pair: self.suggest(*pair), pairs)
                other.stdout.readline()
                other.kill()
            confirmed = 1 + len(other.stdout.readlines())
        self.assertEqual(list(answers), [SAVED] * len(pairs))
        others = [(f"Satz Nummer A{number}", "Other") for number in range(confirmed)]
        self.assertContainsSubset(pairs + others, self.stored())
        self.assertEqual(self.text("Satz Nummer A0"), "Other")

    def test_doubtful_words_are_given_in_code_points_of_each_text(self):
        self.doubt("king")
        self.start()
        answer = self.translate(["😀 Haus\r\n\r\nDer König", "Haus"], doubtful=True)[1]
        self.assertEqual(answer["translatedText"][0][15:19], "king")
        self.assertEqual(answer["doubtful"], [[[15, 19]], []])
        self.assertEqual(self.translate("Der König", doubtful="true")[1]["doubtful"], [[4, 8]])
        self.assertNotIn("doubtful", self.translate("Der König", doubtful=True, format="html")[1])
