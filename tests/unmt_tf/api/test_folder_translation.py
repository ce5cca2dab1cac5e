import gzip
from unittest import mock

from absl import flags

from tests.support import scripted
from tests.support.base import TestCase
from unmt_tf.api import translation
from unmt_tf.cli import translate

SITE = {
    "index.html": b"<p>Der Haus</p>",
    "news/a.md": b"# Brot\n",
    "news/b.de": b"Stein\n",
    "m.pot": b'msgid "Haus"\nmsgstr ""\n',
    "logo.png": b"\x89PNG Haus",
    "robots.txt": b"Der: Haus\n",
    ".well-known/a.txt": b"Haus\n",
    "data.json": b'{"Haus": 1}',
}


class FolderTranslationTest(TestCase):
    def setUp(self):
        super().setUp()
        self.site, self.output = self.folder / "site", self.folder / "en"
        for name, content in SITE.items():
            self.add(name, content)
        replaced = {
            "find_model_or_export": lambda folder: self.folder / "model",
            "languages_of": lambda model: ["de", "en"],
            "load_for_a_command": lambda model, device: scripted.faithful(),
        }
        self.enterContext(mock.patch.multiple(translation, **replaced))
        self.logs = self.enterContext(self.assertLogs("unmt_tf", "INFO"))

    def add(self, name, content):
        (self.site / name).parent.mkdir(parents=True, exist_ok=True)
        (self.site / name).write_bytes(content)

    def translate(self, *more):
        values = flags.FlagValues()
        translate.define_flags(values)
        paths = [f"--input={self.site}", f"--output={self.output}"]
        values(["translate", "--model=model", "--to=en", *paths, *more])
        translate.run(values)

    def written(self):
        files = (path for path in self.output.rglob("*") if path.is_file())
        return {path.relative_to(self.output).as_posix(): path.read_bytes() for path in files}

    def logged(self, level):
        return "\n".join(one.getMessage() for one in self.logs.records if one.levelname == level)

    def test_documents_are_translated_and_other_files_are_copied(self):
        self.add("c.txt.gz", gzip.compress(b"Brot\n"))
        self.add("d.md.gz", gzip.compress(b"Brot\n"))
        self.add("e.js.gz", gzip.compress(b"Brot\n"))
        self.add(".git/config", b"private")
        (self.site / "logo.png").chmod(0o400)
        self.translate()
        found = self.written()
        self.assertIn(b'msgstr "House"', found.pop("m.po"))
        unpacked = [gzip.decompress(found.pop(name)) for name in ("c.txt.gz", "d.md.gz", "e.js.gz")]
        self.assertEqual(unpacked, [b"Bread\n", b"Bread\n", b"Brot\n"])
        translated = {"index.html": b"<p>The house</p>", "news/a.md": b"# Bread\n"}
        expected = SITE | translated | {"news/b.de": b"Stone\n"}
        del expected["m.pot"]
        self.assertEqual(found, expected)
        self.assertEqual((self.output / "logo.png").stat().st_mode & 0o777, 0o600)
        self.assertRegex(self.logged("WARNING"), r"\A.*data.json: .* copied\.\Z")

    def test_a_bad_file_is_named_and_the_others_are_done(self):
        self.add("a.docx", b"Haus")
        self.add("b.txt", b"Haus\n\xe4\n")
        self.add("empty.html", b"")
        with self.assertRefused("2 of the files failed", "5 translated and 4 copied"):
            self.translate()
        self.assertRegex(self.logged("ERROR"), "a.docx is damaged.*\n.*b.txt, line 2")
        self.assertRegex(self.logged("WARNING"), "empty.html: No text")
        self.assertNoCommonElements(["a.docx", "b.txt"], self.written())
        self.assertIn("news/a.md", self.written())

    def test_it_can_be_repeated_inside_the_input_and_keeps_what_was_edited(self):
        self.output = self.site / "en"
        self.translate()
        first = self.written()
        (self.output / "index.html").write_bytes(b"Reviewed")
        with self.assertRefused("1 of the files failed"):
            self.translate()
        self.assertEqual(self.written(), first | {"index.html": b"Reviewed"})
        self.translate("--overwrite")
        self.assertEqual(self.written(), first)

    def test_links_never_lead_out_of_either_folder(self):
        (self.site / "key.txt").symlink_to(self.file("private.txt", "Haus"))
        (self.site / "loop").symlink_to(self.site)
        (self.site / "start.html").symlink_to("index.html")
        self.output.mkdir()
        (self.output / "news").symlink_to(self.site / "news")
        with self.assertRefused("2 of the files failed"):
            self.translate("--overwrite")
        self.assertEqual((self.site / "news/a.md").read_bytes(), SITE["news/a.md"])
        self.assertRegex(self.logged("WARNING"), "key.txt: It is left out.*\n.*loop: It is left")
        self.assertEqual(self.written()["start.html"], b"<p>The house</p>")

    def test_flags_that_do_not_fit_are_refused_and_format_overrides_a_name(self):
        for cause, flag in [
            ("holds the input", f"--output={self.site}/new/.."),
            ("holds the input", f"--output={self.folder}"),
            ("is a file", f"--output={self.site}/logo.png"),
            ("with --output", "--output="),
            ("omit --format", "--format=html"),
            ("cannot be translated", f"--input={self.site}/data.json"),
        ]:
            with self.assertRefused(cause):
                self.translate(flag)
        self.assertFalse(self.output.exists())
        self.add("a.rtf", b"Haus\n```\n")
        self.translate(f"--input={self.site}/a.rtf", "--format=text")
        self.assertEqual(self.output.read_bytes(), b"House\n```\n")
        self.assertRegex(self.logged("WARNING"), "a.rtf: .*line 2")
