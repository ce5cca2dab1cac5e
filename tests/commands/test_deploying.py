"""A stored model's CTranslate2 export: alone, and under `translate` and `serve`."""

import atexit
import functools
import http.client
import json
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from benchmarks.serving import send
from tests.support import shell
from tests.support.base import TestCase
from tests.support.releases import FIXTURES, ReleaseCase
from unmt_tf.api import Translator
from unmt_tf.api.exporting import export_ctranslate2

STORED = FIXTURES / "format_1"
SOURCE, TARGET = (
    (STORED / name).read_text("utf-8").splitlines()[1] for name in ("source.aa", "translation.bb")
)


@functools.cache
def export():
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    run = shutil.copytree(STORED / "run", folder / "run")
    card, scores = run / "best" / "model.json", {"bleu": 41.25, "chrf": 60}
    card.write_text(json.dumps(json.loads(card.read_text()) | {"caveats": ["Mind the gap."]}))
    result = {"scores": {"aa-bb": scores | {"word_by_word": {"bleu": 7}}}}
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

    def test_its_readme_has_languages_scores_and_caveats_and_its_requirements_have_bounds(self):
        readme = (export() / "README.md").read_text("utf-8")
        self.assertRegex(readme, r"(?s)aa and bb.*aa-bb \| 41.2 \| 60.0 \| 7.0.*Mind the gap")
        requirements = (export() / "requirements.txt").read_text()
        self.assertRegex(requirements, r"\A([\w-]+>=[\d.]+,<\d+\n)+\Z")
        self.assertContainsSubset(["ctranslate2", "regex"], re.findall(r"\w+", requirements))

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
        found = shell.python(code, self.folder, without=("unmt_tf", "data_prep")).splitlines()
        self.assertEqual(found[0], f"  - <b>{TARGET}</b>\ta@b.org Mine")
        self.assertRegex("".join(found[1:]), "not one string.*aa or bb, not to 'fr'.*cpu, cuda")

    def test_its_script_answers_while_its_input_stays_open(self):
        pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
        command = [sys.executable, "-E", export() / "translate.py", "bb", "2"]
        with subprocess.Popen(command, encoding="utf-8", **pipes) as process:
            print(SOURCE, file=process.stdin, flush=True)
            self.assertEqual(process.stdout.readline(), f"{TARGET}\n")
        self.assertEqual(process.returncode, 0)

    def test_translate_takes_a_document_and_a_glossary_without_tensorflow(self):
        self.file("terms.csv", "bb;aa\r\nMine;Bake\r\n")
        self.file("in.md", f"# Bake\r\n\r\n> *{SOURCE}*\r\n\r\n    {SOURCE}\r\n")
        result = self.translate("--input=in.md", "--glossary=terms.csv", "--output=out.md")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        expected = f"# Mine\r\n\r\n> *{TARGET}*\r\n\r\n    {SOURCE}\r\n"
        self.assertEqual((self.folder / "out.md").read_bytes().decode(), expected)

    def test_a_malformed_document_gets_its_line_and_no_output(self):
        result = self.translate("--format=html", "--output=out", text=f"<p>{SOURCE}\n<a href='")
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
            port = int(re.findall(r"http://127.0.0.1:(\d+)/", process.stderr.readline())[0])
            self.assertEqual(send(port, [SOURCE] * 40 + [""], "aa", "bb", clients=16).errors, 1)
            second = shell.run("serve", "--model", export(), f"--port={port}", cwd=self.folder)
            self.assertRegex(second.stderr, r"\Aerror: .*in use.*--port\n\Z")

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


class ReleasedExportTest(ReleaseCase):
    def test_the_translator_loads_it(self):
        translator = Translator.load(self.folder / "ctranslate2_export")
        found = translator.translate(self.lines("test.aa"), "bb", beam=1)
        self.assertEqual(found, self.lines("muon.greedy.bb"))
