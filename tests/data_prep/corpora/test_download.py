"""Downloads from a folder, from a local server and through pip."""

import base64
import gzip
import hashlib
import subprocess
from unittest import mock

from data_prep.common.errors import UserError
from data_prep.corpora.download import (
    checked_mirror,
    fetch,
    fetch_gzip,
    fetch_wheel,
    location_in,
    without_secrets,
)
from tests.support.base import TestCase
from tests.support.server import serving


def digest(content):
    return hashlib.sha256(content).hexdigest()


class DownloadTest(TestCase):
    def test_a_download_is_checked_and_cached(self):
        source, cache = self.file("a.txt", "text"), self.folder / "cache"
        url = self.enterContext(serving(self.folder)).url
        self.assertEqual(fetch(url, "a.txt", digest(b"text"), cache).read_text(), "text")
        source.unlink()
        self.assertEqual(fetch(url, "a.txt", digest(b"text"), cache).read_text(), "text")
        with self.assertRefused("404", "--mirror"):
            fetch(url, "a.txt", digest(b"other"), cache)

    def test_a_changed_file_is_refused_with_both_hashes_and_not_kept(self):
        self.file("a.txt", "changed")
        with self.assertRefused(digest(b"changed"), digest(b"text")):
            fetch(str(self.folder), "a.txt", digest(b"text"), self.folder / "cache")
        self.assertEmpty(list(self.folder.glob("cache/downloads/*.txt")))


class RetryTest(TestCase):
    def setUp(self):
        super().setUp()
        self.file("a.txt", "text")
        self.server = self.enterContext(serving(self.folder))

    def fetch(self, *refusals):
        self.server.refusals = list(refusals)
        return fetch(self.server.url, "a.txt", digest(b"text"), self.folder / "cache").read_text()

    def test_pauses_grow_and_follow_the_server(self):
        refusals = (503, None), (502, "soon"), (429, "30"), (500, None)
        self.assertEqual(self.fetch(*refusals), "text")
        self.assertEqual(self.server.pauses, [0, 2, 30, 8])

    def test_a_temporary_failure_ends_with_the_advice_to_try_again(self):
        with self.assertRefused("503", "same command"):
            self.fetch(*[(503, None)] * 5)
        with self.assertRefused("429", "wait 60 minutes"):
            self.fetch((429, "3600"))
        self.assertEqual(self.server.pauses, [0, 2, 4, 8])

    @TestCase.cases(missing=404, forbidden=403, gone=410)
    def test_a_permanent_failure_is_not_retried(self, status):
        with self.assertRefused(status, "check the address"):
            self.fetch((status, None))
        self.assertEmpty(self.server.pauses)


class PipTest(TestCase):
    def test_the_error_of_pip_is_shown_and_not_its_notice(self):
        messages = "ERROR: No matching distribution\n\n[notice] To update, run: pip install pip\n"
        failure = subprocess.CompletedProcess([], 1, "", messages)
        with mock.patch("subprocess.run", return_value=failure), self.assertRefused("No matching"):
            fetch_wheel("text==1", digest(b""), self.folder)

    def test_an_environment_without_pip_creates_one_or_says_how_to_get_it(self):
        failure = subprocess.CompletedProcess([], 1, "", "ERROR: offline")
        self.enterContext(mock.patch("importlib.util.find_spec", return_value=None))
        run = self.enterContext(mock.patch("subprocess.run", return_value=failure))
        with mock.patch("venv.create") as create, self.assertRefused("offline"):
            fetch_wheel("text==1", digest(b""), self.folder)
        self.assertStartsWith(run.call_args.args[0][0], str(create.call_args.args[0]))
        with mock.patch("venv.create", side_effect=SystemExit), self.assertRefused("install pip"):
            fetch_wheel("text==1", digest(b""), self.folder)


class SecretsTest(TestCase):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(serving(self.folder))
        with_password = self.server.url.replace("://", "://anna:SECRET%2F1@")
        self.mirror = checked_mirror(f"{with_password}/?key=SECRET/")
        self.cache = self.folder / "cache"

    @TestCase.cases(
        password=("https://anna:SECRET@host:8/a", "https://host:8/a"),
        token_as_user=("https://SECRET@host", "https://host"),
        query=("https://host/a?key=SECRET@1/b#SECRET", "https://host/a"),
        unescaped_password=("https://anna:S/E?C#R@ET@host/a", "https://host/a"),
        at_sign_in_path=("https://host/a@v1", "https://host/a@v1"),
        folder=("/data/a@b?c", "/data/a@b?c"),
    )
    def test_a_url_is_shown_without_them(self, case):
        self.assertEqual(without_secrets(case[0]), case[1])

    def test_they_reach_the_server_but_no_log_or_cached_file(self):
        content = self.file("a.gz", gzip.compress(b"text")).read_bytes()
        self.server.refusals = [(503, None)]
        with self.assertLogs("data_prep", "INFO") as logs:
            fetch(self.mirror, "a.gz", digest(content), self.cache)
            fetch_gzip(location_in(self.mirror, "a.gz"), self.cache / "a.gz")
        authorization = f"Basic {base64.b64encode(b'anna:SECRET/1').decode()}"
        self.assertEqual(set(self.server.requests), {("/a.gz?key=SECRET/", authorization)})
        self.assertNotIn("SECRET", str(logs.output))
        for path in filter(lambda path: path.is_file(), self.cache.rglob("*")):
            self.assertNotIn(b"SECRET", bytes(path) + path.read_bytes())

    def test_no_refusal_shows_them(self):
        self.file("a.txt", "text")
        for cause, attempt in {
            "404": lambda: fetch(self.mirror, "no file", digest(b""), self.cache),
            "sha256": lambda: fetch(self.mirror, "a.txt", digest(b""), self.cache),
            "gzip": lambda: fetch_gzip(location_in(self.mirror, "a.txt"), self.cache / "a.gz"),
            "percent-encode": lambda: checked_mirror("https://anna:SECRET/1@host/a"),
            "not a folder": lambda: checked_mirror("anna:SECRET@host/a?key=SECRET"),
        }.items():
            with self.assertRaisesRegex(UserError, cause) as caught:
                attempt()
            self.assertNotIn("SECRET", str(caught.exception))
