"""Outputs never cost the user a file."""

import contextlib
import errno
import gzip
import os
import stat
import tempfile
from pathlib import Path
from unittest import mock

from tests.support.base import TestCase
from unmt_tf.storage.outputs import OutputFile, OutputFolder


class OutputCase(TestCase):
    def setUp(self):
        super().setUp()
        cache = self.enterContext(tempfile.TemporaryDirectory())
        self.enterContext(mock.patch.dict(os.environ, XDG_CACHE_HOME=cache))
        self.enterContext(contextlib.chdir(self.folder))

    def contents(self):
        """Returns the text of every file under the test's folder, hidden ones included."""
        return {str(path): path.read_text() for path in Path().rglob("*") if path.is_file()}

    def assertMode(self, path, mode):
        self.assertEqual(stat.S_IMODE(os.stat(path).st_mode), mode)


class OutputFileTest(OutputCase):
    def test_a_foreign_file_is_replaced_only_with_overwrite(self):
        self.file("de.po", "reviewed")
        for name in ("de.po", "new/../de.po"):
            with self.assertRefused(name, "--overwrite"):
                OutputFile(Path(name))
        self.assertEqual(os.listdir(), ["de.po"])
        OutputFile(Path("de.po"), overwrite=True).write_text("machine")
        self.assertEqual(self.contents(), {"de.po": "machine\n"})

    def test_an_empty_file_and_our_own_output_are_replaced_until_edited_or_copied(self):
        self.file("out", "")
        for text in ("first", "second"):
            OutputFile(Path("out")).write_text(text)
        self.assertEqual(self.contents(), {"out": "second\n"})
        for path in (self.file("copy", "second\n"), self.file("out", "edited\n")):
            with self.assertRefused("--overwrite"):
                OutputFile(path)

    @TestCase.cases(
        same_name="in",
        through_a_missing_folder="new/../in",
        symbolic_link="symbolic",
        hard_link="hard",
        model_file="model/best/weights",
        link_to_a_model_file="weights",
    )
    def test_not_even_overwrite_replaces_an_input(self, name):
        OutputFile(Path("in")).write_text("an earlier translation")
        Path("model/best").mkdir(parents=True)
        Path("symbolic").symlink_to("in")
        Path("hard").hardlink_to("in")
        Path("weights").hardlink_to(self.file("model/best/weights", "trained"))
        inputs = {"the input": Path("in"), "the glossary": None, "the model": Path("model")}
        with self.assertRefused("the model" if "weights" in name else "the input", "would be lost"):
            OutputFile(Path(name), inputs, overwrite=True)

    def test_our_own_output_in_an_input_folder_is_replaced(self):
        for text in ("first", "second"):
            OutputFile(Path("run/report.html"), {"the run": Path("run")}).write_text(text)
        self.assertEqual(self.contents(), {"run/report.html": "second\n"})

    def test_a_private_file_stays_private_while_and_after_it_is_written(self):
        self.file("out", "old").chmod(0o600)

        def batches():
            self.assertMode(next(Path().glob(".partial.*")), 0o600)
            yield ["new"]

        OutputFile(Path("out"), overwrite=True).write_batches(batches())
        self.assertMode("out", 0o600)
        os.chmod("out", 0o664)
        OutputFile(Path("out")).write_text("newer")
        self.assertMode("out", 0o664)

    def test_a_symbolic_link_stays_and_its_target_is_written(self):
        Path("link").symlink_to("real")
        OutputFile(Path("link")).write_text("text")
        self.assertTrue(Path("link").is_symlink())
        self.assertEqual(Path("real").read_text(), "text\n")

    def test_a_failure_leaves_the_old_content(self):
        def batches():
            yield ["half"]
            raise KeyboardInterrupt

        with self.assertRaises(KeyboardInterrupt):
            OutputFile(self.file("out", "old"), overwrite=True).write_batches(batches())
        self.assertEqual(self.contents(), {"out": "old"})

    def test_a_file_saved_during_the_work_is_kept_and_so_is_the_result(self):
        output = OutputFile(Path("out.txt"))
        self.file("out.txt", "mine")
        with self.assertRefused("kept as", "out.1.txt"):
            output.write_text("result")
        self.assertEqual(self.contents(), {"out.txt": "mine", "out.1.txt": "result\n"})

    def test_back_up_copies_only_content_that_would_be_lost(self):
        page = OutputFile(self.file("page.md", "a\n"), back_up=True)
        page.write_text("a")
        page.write_text("b")
        self.file("page.md", "my notes")
        page.write_text("c")
        self.assertEqual(self.contents(), {"page.md": "c\n", "page.1.md": "my notes"})

    def test_a_file_that_is_a_mount_point_is_written_in_place(self):
        with mock.patch("os.replace", side_effect=OSError(errno.EBUSY, "busy")):
            OutputFile(self.file("out", "")).write_text("text")
        self.assertEqual(self.contents(), {"out": "text\n"})

    def test_a_pipe_and_a_device_are_written_in_place(self):
        reader, writer = os.pipe()
        OutputFile(Path(f"/dev/fd/{writer}")).write_batches([["a"], ["b"]])
        os.close(writer)
        with open(reader) as pipe:
            self.assertEqual(pipe.read(), "a\nb\n")
        OutputFile(Path(os.devnull)).write_text("nothing")
        self.assertTrue(Path(os.devnull).is_char_device())

    def test_the_name_chooses_compression(self):
        OutputFile(Path("out.gz")).write_text("ü")
        self.assertEqual(gzip.decompress(Path("out.gz").read_bytes()).decode(), "ü\n")

    def test_a_path_that_cannot_be_written_is_refused_before_the_work(self):
        self.file("file", "")
        Path("loop").symlink_to("loop")
        for name, cause in [(".", "is a folder"), ("file/out", "not a folder"), ("loop", "link")]:
            with self.assertRefused(cause):
                OutputFile(Path(name))
        with mock.patch("os.access", return_value=False), self.assertRefused("read-only"):
            OutputFile(Path("new/out"))

    def test_a_cache_that_cannot_be_written_only_makes_the_output_foreign(self):
        os.environ["XDG_CACHE_HOME"] = str(self.file("cache", ""))
        OutputFile(Path("out")).write_text("text")
        with self.assertRefused("--overwrite"):
            OutputFile(Path("out"))


class OutputFolderTest(OutputCase):
    def export(self, files, name="out", meanwhile=lambda: None, **options):
        with OutputFolder(Path(name), **options).written() as temporary:
            for file, text in files.items():
                (temporary / file).parent.mkdir(parents=True, exist_ok=True)
                (temporary / file).write_text(text)
            meanwhile()

    def save(self, name, text="mine"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)

    def test_a_folder_of_foreign_files_is_refused_even_with_overwrite(self):
        self.save("mine/README.md")
        Path("link").symlink_to("mine")
        for name in ("mine", "new/../mine", "link", "mine/README.md"):
            with self.assertRefused(name, "new or empty folder"):
                OutputFolder(Path(name), overwrite=True)
        self.assertCountEqual(os.listdir(), ["mine", "link"])

    def test_an_earlier_output_is_replaced_and_foreign_files_in_it_stay(self):
        self.export({"a": "1", "old/deep/b": "1", "shared/c": "1"})
        self.save("out/LICENSE")
        self.save("out/shared/notes")
        os.chmod("out/a", 0o600)
        self.export({"a": "2", "new/d": "2"})
        expected = {"out/a": "2", "out/new/d": "2"}
        expected |= {"out/LICENSE": "mine", "out/shared/notes": "mine"}
        self.assertEqual(self.contents(), expected)
        self.assertFalse(Path("out/old").exists())
        self.assertMode("out/a", 0o600)

    def test_an_edited_file_is_replaced_only_with_overwrite(self):
        self.export({"a": "1", "b": "1"})
        self.save("out/a", "edited")
        with self.assertRefused("out/a", "--overwrite"):
            OutputFolder(Path("out"))
        self.export({"a": "2", "b": "2"}, overwrite=True)
        self.assertEqual(self.contents(), {"out/a": "2", "out/b": "2"})

    def test_a_users_file_where_an_output_used_to_be_is_foreign(self):
        self.export({"README.md": "1", "b": "1"})
        os.remove("out/b")
        self.save("out/README.md")
        with self.assertRefused("new or empty folder"):
            OutputFolder(Path("out"), overwrite=True)

    @TestCase.cases(new=False, empty=True)
    def test_a_file_saved_during_the_work_stays(self, exists):
        if exists:
            os.mkdir("out")
        self.export({"a": "1"}, meanwhile=lambda: self.save("out/notes"))
        self.assertEqual(self.contents(), {"out/a": "1", "out/notes": "mine"})

    @TestCase.cases(same_name="out/text/a", in_place_of_a_folder="out/text")
    def test_a_file_saved_in_the_way_stays_and_the_result_is_kept(self, name):
        with self.assertRefused(name, "kept as", "out.1"):
            self.export({"text/a": "1"}, meanwhile=lambda: self.save(name), overwrite=True)
        self.assertEqual(self.contents(), {name: "mine", "out.1/text/a": "1"})

    def test_nothing_is_deleted_or_written_through_a_link_in_the_folder(self):
        self.export({"a": "1", "text/b": "1"})
        os.rename("out/text", "moved")
        os.symlink("../moved", "out/text")
        with self.assertRefused("in the way"):
            self.export({"a": "2", "text/b": "2"}, overwrite=True)
        self.assertEqual((Path("moved/b").read_text(), Path("out/a").read_text()), ("1", "1"))

    def test_an_empty_mount_point_is_filled_from_inside_and_keeps_its_mode(self):
        os.makedirs("out/lost+found")
        os.chmod("out", 0o700)
        inode = os.stat("out").st_ino
        self.export({"a": "1"}, meanwhile=lambda: self.assertEqual(os.listdir(), ["out"]))
        self.assertEqual((self.contents(), os.stat("out").st_ino), ({"out/a": "1"}, inode))
        self.assertMode("out", 0o700)

    def test_a_failure_leaves_the_earlier_output(self):
        self.export({"a": "1"})
        for name in ("out", "new"):
            with self.assertRaises(ZeroDivisionError):
                self.export({"a": "2"}, name, meanwhile=lambda: 1 / 0)
        self.assertEqual((self.contents(), os.listdir()), ({"out/a": "1"}, ["out"]))
