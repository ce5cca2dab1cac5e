"""A stored model's CTranslate2 export, used alone and by `translate`, `lexicon` and `serve`."""

import ast
import atexit
import functools
import http.client
import json
import re
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import pytest

from benchmarks.serving import send
from tests.support import shell
from tests.support.base import TestCase
from tests.support.releases import FIXTURES
from unmt_tf.api import Translator
from unmt_tf.api.exporting import export_ctranslate2
from unmt_tf.api.lexicons import read_lexicon

STORED = FIXTURES / "format_1"
SOURCE, TARGET = (
    (STORED / name).read_text("utf-8").splitlines()[1] for name in ("source.aa", "translation.bb")
)
CAVEATS = ["mind the gap", "aa: my diary.txt and 2 more files seem to hold numbered lines"]
WARNINGS = (
    "warning: mind the gap\n"
    "warning: aa: the training text seems to hold numbered lines\n"
    "warning: the model is no better than the untranslated source (by chrF) in aa-bb, "
    "on the run's test set\n"
)


@functools.cache
def export():
    """Returns the export of a stored model that has caveats, and a baseline that beats it."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    run = shutil.copytree(STORED / "run", folder / "run")
    card, scores = run / "best" / "model.json", {"bleu": 41.25, "chrf": 60}
    card.write_text(json.dumps(json.loads(card.read_text()) | {"caveats": CAVEATS}))
    scores |= {"word_by_word": {"bleu": 7, "chrf": 30}, "untranslated": {"bleu": 2, "chrf": 61}}
    result = {"scores": {"aa-bb": scores | {"caveats": CAVEATS}}}
    (run / "result.json").write_text(json.dumps(result))
    export_ctranslate2(run, folder / "fast")
    return folder / "fast"


@pytest.mark.xdist_group("export")
class ExportTest(TestCase):
    def setUp(self):
        super().setUp()
        self.file("tensorflow.py", "raise SystemExit('TensorFlow was imported')")

    def translate(self, *flags, text=""):
        flags = ["--model", export(), "--to=bb", *flags]
        return shell.run("translate", *flags, cwd=self.folder, text=text)

    def test_its_readme_and_card_have_caveats_baselines_and_stored_words_but_no_file_name(self):
        readme = (export() / "README.md").read_text("utf-8")
        card = (export() / "export.json").read_text("utf-8")
        self.assertRegex(readme, "(?s)aa and bb.*Mind the gap.*no better than the untranslated")
        for row in ("model | 41.2 | 60.0", "by word | 7.0 | 30.0", "untranslated | 2.0 | 61.0"):
            self.assertIn(row, readme)
        stored_words = json.loads(card)["stored_words"][0]
        self.assertRegex(stored_words, r"aa text.*\d")
        self.assertIn(stored_words, readme)
        self.assertNotIn("diary", readme + card)

    def test_its_code_imports_only_itself_and_its_requirements_which_have_bounds(self):
        requirements = (export() / "requirements.txt").read_text()
        self.assertRegex(requirements, r"\A([\w-]+>=[\d.]+,<\d+\n)+\Z")
        imported = set()
        for path in export().rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.Import):
                    imported |= {alias.name.partition(".")[0] for alias in node.names}
                elif isinstance(node, ast.ImportFrom):
                    imported.add(node.module.partition(".")[0])
        # Only a model with Moses rules imports sacremoses, and then requires it.
        imported -= {*sys.stdlib_module_names, "unmt_runtime", "sacremoses"}
        self.assertCountEqual(imported, re.findall(r"(?m)^\w+", requirements))
        self.assertNoCommonElements(imported, ["tensorflow", "keras", "numba"])

    def test_its_function_needs_no_package_of_ours_and_names_mistakes(self):
        code = f"""
sys.path.insert(0, {str(export())!r})
from translate import translate
print(*translate(["  - <b>{SOURCE}</b>\\ta@b.org", "Bake"], "bb", glossary={{"Bake": "Mine"}}))
for lines, to, device in [("one string", "bb", "cpu"), ([], "fr", "cpu"), ([], "bb", "auto")]:
    try:
        translate(lines, to, device=device)
    except Exception as error:
        print(error)
"""
        barred = ("unmt_tf", "data_prep", "tensorflow", "numba")
        found = shell.python(code, self.folder, without=barred).splitlines()
        self.assertEqual(found[0], f"  - <b>{TARGET}</b>\ta@b.org Mine")
        self.assertRegex("".join(found[1:]), "not one string.*aa or bb, not to 'fr'.*cpu, cuda")

    def test_its_script_prints_the_caveats_and_answers_while_its_input_stays_open(self):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [sys.executable, "-E", export() / "translate.py", "bb", "2"]
        with subprocess.Popen(command, encoding="utf-8", **pipes) as process:
            print(SOURCE, file=process.stdin, flush=True)
            self.assertEqual(process.stdout.readline(), f"{TARGET}\n")
            self.assertEqual(process.communicate(), ("", WARNINGS))
        self.assertEqual(process.returncode, 0)

    def test_translate_takes_a_document_and_a_glossary_without_tensorflow(self):
        self.file("terms.csv", "bb;aa\r\nMine;Bake\r\n".encode("utf-16"))
        self.file("in.md", f"# Bake\r\n\r\n> *{SOURCE}*\r\n\r\n    {SOURCE}\r\n")
        glossary = ["--glossary=terms.csv", "--glossary_encoding=utf-16"]
        result = self.translate("--input=in.md", *glossary, "--output=out.md")
        self.assertEqual((result.returncode, result.stderr), (0, WARNINGS))
        expected = f"# Mine\r\n\r\n> *{TARGET}*\r\n\r\n    {SOURCE}\r\n"
        self.assertEqual((self.folder / "out.md").read_bytes().decode(), expected)

    def test_translate_keeps_reviewed_translations_its_input_and_its_model(self):
        self.file("m.pot", f'msgid "{SOURCE}"\nmsgstr ""\n')
        reviewed = self.file("bb.po", f'msgid "{SOURCE}"\nmsgstr "Reviewed"\n')
        reviewed.chmod(0o600)
        for cause, *flags in [
            ("--overwrite", "--output=bb.po"),
            ("is the input", "--output=new/../m.pot", "--overwrite"),
            ("is the glossary", "--output=bb.po", "--glossary=bb.po", "--overwrite"),
            ("file of the model", f"--output={export() / 'search.json'}", "--overwrite"),
        ]:
            result = self.translate("--input=m.pot", *flags)
            self.assertRegex(result.stderr, rf"\Aerror: .*{cause}.*\n\Z")
        self.assertIn("Reviewed", reviewed.read_text("utf-8"))
        self.translate("--input=m.pot", "--output=bb.po", "--overwrite")
        self.assertIn(TARGET, reviewed.read_text("utf-8"))
        self.assertEqual(reviewed.stat().st_mode & 0o777, 0o600)

    def test_translate_appends_to_a_standard_output_that_is_named_as_its_output(self):
        log, source = self.file("log", "earlier\n"), self.file("in", SOURCE)
        flags = ["--model", export(), "--to=bb", "--input", source, "--output=/dev/stdout"]
        with log.open("a") as appended:
            command = shell.command("translate", *flags)
            subprocess.run(command, stdout=appended, env=shell.ENVIRONMENT, check=True)
        self.assertEqual(log.read_text("utf-8"), f"earlier\n{TARGET}\n")

    def test_its_lexicons_are_the_models_and_need_no_tensorflow(self):
        for initial in (False, True):
            flags = ["--model", export(), "--to=bb", f"--initial={initial}"]
            result = shell.run("lexicon", *flags, cwd=self.folder)
            found = dict(line.split("\t") for line in result.stdout.splitlines())
            self.assertGreater(len(found), 10, result.stderr)
            self.assertEqual(found, read_lexicon(STORED / "run", "bb", initial).words)

    def test_a_malformed_document_gets_its_line_and_no_output(self):
        result = self.translate("--format=xliff", "--output=out", text=f"<xliff>{SOURCE}\n<a")
        self.assertRegex(result.stderr, r"\Aerror: standard input, line 2 .*\n\Z")
        self.assertEmpty(list(self.folder.glob("*out*")))

    def test_a_damaged_or_newer_export_and_a_device_that_does_not_apply_are_named(self):
        copy = shutil.copytree(export(), self.folder / "copy")
        (copy / "to_bb" / "model.bin").write_bytes(b"")
        with self.assertRefused(copy, "damaged"):
            Translator.load(copy).translate([SOURCE], "bb")
        (copy / "export.json").write_text('{"format": 99}')
        with self.assertRefused("format 99"):
            Translator.load(copy)
        with self.assertRefused("only for a CTranslate2 export"):
            Translator.load(STORED / "run", device="cpu")

    def test_serve_listens_on_loopback_and_finishes_a_request_after_sigterm(self):
        with shell.start("serve", "--model", export(), "--port=0", cwd=self.folder) as process:
            self.addCleanup(process.kill)
            serving = next(line for line in process.stderr if not line.startswith("warning:"))
            port = int(re.findall(r"http://127.0.0.1:(\d+)/", serving)[0])
            self.assertEqual(send(port, [SOURCE] * 40 + [""], "aa", "bb", clients=16).errors, 1)
            second = shell.run("serve", "--model", export(), f"--port={port}", cwd=self.folder)
            self.assertRegex(second.stderr, r"(?m)^error: .*in use.*--port\n\Z")

            body = json.dumps({"q": SOURCE, "source": "aa", "target": "bb"}).encode()
            client = self.enterContext(socket.create_connection(("127.0.0.1", port)))
            client.sendall(
                b"POST /translate HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
                b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n" % len(body)
            )
            self.assertIn(b"100 Continue", client.recv(100))
            process.terminate()
            with self.assertRaises(subprocess.TimeoutExpired):
                process.wait(0.5)
            client.sendall(body)
            response = http.client.HTTPResponse(client)
            response.begin()
            self.assertEqual(json.load(response), {"translatedText": TARGET})
            self.assertEqual(process.stderr.read(), "")


class ExportWithPresetsTest(TestCase):
    def test_its_memory_and_glossary_apply_by_default_and_the_users_own_win(self):
        memory = self.file("memory.csv", f"bb;aa\nHeld.;{SOURCE}\nKept.;Lomi dake.\n")
        glossary = self.file("terms.csv", "aa,bb\nBake,Held\nGele,Kept\n")
        folder = self.folder / "fast"
        export_ctranslate2(STORED / "run", folder, memory=memory, glossary=glossary)
        readme = (folder / "README.md").read_text("utf-8")
        self.assertRegex(readme, "(?s)holds sentences and their translations: 2.*can read these")
        self.assertNotIn("\nThe folder holds no line", readme)

        translator, lines = Translator.load(folder), [SOURCE, "Lomi dake.", "Bake", "Gele"]
        self.assertEqual(translator.translate(lines, "bb"), ["Held.", "Kept.", "Held", "Kept"])
        self.assertEqual(translator.translate(["Held."], "aa"), [SOURCE])
        self.assertEqual(translator.model_alone().translate([SOURCE], "bb"), [TARGET])

        own_memory = self.file("own.tsv", f"aa\tbb\n{SOURCE}\tMine.\n")
        own = ["--memory", own_memory, "--glossary", self.file("own.csv", "aa,bb\nbake,mine\n")]
        text, expected = "\n".join(lines), "Mine.\nKept.\nMine\nKept\n"
        flags = ["--model", folder, "--to=bb", *own]
        self.assertEqual(
            shell.run("translate", *flags, cwd=self.folder, text=text).stdout, expected
        )
        script = [sys.executable, "-E", folder / "translate.py", "bb", *own]
        self.assertEqual(subprocess.check_output(script, input=text, text=True), expected)
        refused = shell.run(
            "translate", *flags, "--overwrite", "--output", own_memory, cwd=self.folder
        )
        self.assertIn("the memory", refused.stderr)

        (folder / "memory.json").unlink()
        with self.assertRefused("damaged", "memory.json"):
            Translator.load(folder)


class ReleasedExportTest(TestCase):
    @TestCase.cases(
        release_0_1=("release_0_1", 1, "muon.greedy.bb"),
        release_0_2=("release_0_2", None, "export.translation.bb"),
    )
    def test_it_translates_as_before_and_gives_a_lexicon(self, case):
        release, beam, translation = case
        with tarfile.open(FIXTURES / release / "stored.tar.xz") as archive:
            archive.extractall(self.folder, filter="data")
        source, expected = (
            (self.folder / name).read_text("utf-8").splitlines()
            for name in ("test.aa", translation)
        )
        released = self.folder / "ctranslate2_export"
        self.assertEqual(Translator.load(released).translate(source, "bb", beam), expected)
        self.assertGreater(len(read_lexicon(released, "bb").words), 10)
