"""The server on a free port of this machine, with a scripted model."""

import contextlib
import http.client
import json
import shutil
import socket
import threading
import unittest
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest
import uvicorn
from libretranslatepy import LibreTranslateAPI

from tests.support import scripted
from tests.support.base import TestCase
from unmt_tf.serving import app
from unmt_tf.serving.parameters import MAX_BYTES
from unmt_tf.translation.markup.glossary import load_glossaries

TO_ENGLISH = {"source": "de", "target": "en"}
ATTACK = "<img src=x onerror=\"document.title='ran'\">"


class ServerCase(TestCase):
    def start(self, translator=None, api_key=None):
        self.translator = translator or scripted.faithful(caveats=[ATTACK])
        glossaries = load_glossaries({"Stein": None}, self.translator.languages)
        self.service = app.Service(self.translator, glossaries, api_key=api_key)
        config = uvicorn.Config(app.create_app(self.service), log_level="critical", lifespan="off")
        server = uvicorn.Server(config)
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        self.addCleanup(thread.join)
        self.addCleanup(setattr, server, "should_exit", True)

    def post(self, path, body, kind="application/json", **headers):
        """The status and the answer."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 60)) as client:
            content = json.dumps(body) if isinstance(body, dict) else body
            client.request("POST", path, content, {"Content-Type": kind, **headers})
            response = client.getresponse()
            return response.status, json.load(response)


class ApiTest(ServerCase):
    def translate(self, q, **parameters):
        return self.post("/translate", {"q": q, **TO_ENGLISH, **parameters})

    def upload(self, name, content):
        parts = [f'name="{key}"\r\n\r\n{value}'.encode() for key, value in TO_ENGLISH.items()]
        parts.append(f'name="file"; filename="{name}"\r\n\r\n'.encode() + content)
        body = b"".join(b"--x\r\nContent-Disposition: form-data; %b\r\n" % part for part in parts)
        return self.post("/translate_file", body + b"--x--\r\n", "multipart/form-data; boundary=x")

    def test_libretranslates_own_client_works_with_a_key_and_only_with_it(self):
        self.start(api_key="schlüssel")
        client = LibreTranslateAPI(self.url, "schlüssel")
        self.assertEqual(
            client.translate("Der König\n\n  Stein", "de", "en"), "The king\n\n  Stein"
        )
        self.assertEqual(client.translate("The king", "auto", "de"), "Der König")
        self.assertEqual(client.detect("The king went."), [{"language": "en", "confidence": 100}])
        self.assertEqual(client.languages()[0], {"code": "de", "name": "German", "targets": ["en"]})
        for key in (None, "wrong"):
            with self.assertRaisesRegex(urllib.error.HTTPError, "403"):
                LibreTranslateAPI(self.url, key).translate("Haus", "de", "en")

    def test_json_takes_lists_html_and_an_unknown_source(self):
        self.start()
        found = self.translate('<p title="Haus">Der <b>König</b> &lt;</p>', format="html")[1]
        self.assertEqual(found, {"translatedText": '<p title="Haus">The <b>king</b> &lt;</p>'})
        found = self.translate(["Der Haus", "", "the house"], source="auto", alternatives=2)[1]
        self.assertEqual(found["translatedText"], ["The house", "", "the house"])
        self.assertEqual([x["language"] for x in found["detectedLanguage"][::2]], ["de", "en"])
        self.assertEqual(found["alternatives"], [[], [], []])
        [alignment] = self.translate("Er sah Stein.", alignments=True)[1]["alignments"]
        self.assertEqual(alignment["output"], ["He", "saw", "Stein", "."])
        self.assertEqual(alignment["links"], [[i, i, True] for i in range(4)])

    def test_a_file_comes_back_under_a_name_of_its_own(self):
        self.start()
        url = self.upload("../ä.md", "# Der König\r\n".encode())[1]["translatedFileUrl"]
        with urllib.request.urlopen(url) as response:
            self.assertEqual(response.read(), b"# The king\r\n")
            self.assertEndsWith(response.headers["Content-Disposition"], "''%C3%A4.en.md")

    def test_a_bad_request_gets_its_cause(self):
        self.start()
        form = "application/x-www-form-urlencoded"
        for (status, answer), expected_status, cause in [
            (self.translate(""), 400, "q is missing"),
            (self.translate(5), 400, "q must be a string"),
            (self.translate(["a", None]), 400, "list of strings"),
            (self.translate("a", target="fr"), 400, "use de or en"),
            (self.translate("a", target="\ud800"), 400, "use de or en"),
            (self.translate("a", format="docx"), 400, "choose from text"),
            (self.translate("a\ud800"), 400, "surrogate"),
            (self.translate("a\n<a href='", format="html"), 400, "line 2"),
            (self.translate(["a"] * 1001), 413, "at most 1,000"),
            (self.post("/translate", "[" * 100_000), 400, "not JSON"),
            (self.post("/translate", "[]"), 400, "JSON object"),
            (self.post("/translate", "q=%ff", form), 400, "UTF-8"),
            (self.post("/translate", {"q": "a"}, form), 400, "Content-Type"),
            (self.post("/translate", "a", "multipart/form-data"), 400, "boundary"),
            (self.post("/detect", "", **{"Content-Length": MAX_BYTES + 1}), 413, "1,000,000"),
            (self.post("/detect", iter([b"a" * (MAX_BYTES + 1)])), 413, "1,000,000"),
            (self.upload("a.docx", b"a"), 400, ".html"),
            (self.upload("a.srt", b"\n\xe4"), 400, "a.srt, line 2 is not UTF-8"),
            (self.post("/translate_file", TO_ENGLISH), 400, "file is missing"),
            (self.post("/absent", {}), 404, "Not Found"),
        ]:
            self.assertIn(cause, answer["error"])
            self.assertEqual(status, expected_status, cause)

    def test_waiting_requests_share_a_batch_and_those_beyond_the_limit_are_refused(self):
        go = threading.Event()
        self.addCleanup(go.set)

        def slow_and_fragile(words):
            assert go.wait(60) and "bread" not in words
            return words

        self.start(scripted.faithful(rewrite=slow_and_fragile))
        self.enterContext(mock.patch.object(app, "MAX_REQUESTS", 9))
        texts = [*(f"Haus {number}" for number in range(8)), "Brot"]
        with ThreadPoolExecutor(len(texts)) as pool:
            answers = pool.map(self.translate, texts)
            while self.service._under_way < len(texts):
                go.wait(0.01)
            self.assertEqual(self.translate("Haus")[0], 429)
            go.set()
            *good, bad = answers
        self.assertEqual(good, [(200, {"translatedText": f"House {n}"}) for n in range(8)])
        self.assertEqual(bad[0], 500)
        self.assertGreater(max(map(len, self.translator._backend.batches)), 2)


@pytest.mark.slow
@unittest.skipUnless(shutil.which("chromium"), "needs chromium")
class PageTest(ServerCase):
    def test_it_works_by_keyboard_on_a_phone_with_nothing_from_outside(self):
        from playwright.sync_api import expect, sync_playwright

        self.start(api_key="key")
        browser = self.enterContext(sync_playwright()).chromium.launch(
            executable_path=shutil.which("chromium")
        )
        page = browser.new_page(viewport={"width": 340, "height": 700})
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(self.url)
        expect(page.locator("#caveats")).to_contain_text(ATTACK)
        page.get_by_label("German", exact=True).fill(f"Der König sah {ATTACK}.")
        expect(page.locator("#status")).to_contain_text("api_key")
        page.get_by_label("API key").fill("key")
        expect(page.locator("#target")).to_have_value(f"The king saw {ATTACK}.")
        expect(page.locator("figure line")).to_have_count(5)
        self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), 340)

        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator("#target")).to_have_value(f"Der König sah {ATTACK}.")
        self.assertStartsWith(page.title(), "English to German")
        page.get_by_label("English", exact=True).fill("שלום עולם")
        expect(page.locator("figure")).to_have_attribute("dir", "rtl")

        page.locator("#file").set_input_files(self.file("a.html", "<h1>The king</h1>"))
        with page.expect_download() as download:
            page.get_by_role("link").press("Enter")
        self.assertEqual(download.value.suggested_filename, "a.de.html")
        self.assertEqual(download.value.path().read_text("utf-8"), "<h1>Der König</h1>")
        self.assertEmpty([url for url in requested if not url.startswith(self.url)])
