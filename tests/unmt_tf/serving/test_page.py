"""The server's web page, in a real browser."""

import shutil
import socket
import unittest

import pytest
from playwright.sync_api import expect, sync_playwright

from data_prep.corpora.sentence_pairs import read_sentence_pairs
from tests.support import scripted, word_files
from tests.support.serving import PATIENCE, TO_ENGLISH, ServerCase

MARKUP = "<img src=x onerror=\"document.title='ran'\">"  # The page must show it as text.
PHONE = {"width": 375, "height": 667}
TYPED, TRANSLATED = "Der  König ging", "The king went"  # A round trip would lose one space.


@pytest.mark.slow
@pytest.mark.xdist_group("browser")
@unittest.skipUnless(shutil.which("chromium"), "needs chromium")
class PageTest(ServerCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        playwright = cls.enterClassContext(sync_playwright())
        cls.browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        cls.addClassCleanup(cls.browser.close)
        expect.set_options(timeout=1000 * PATIENCE / 3)

    def open_page(self, viewport=PHONE):
        page = self.page = self.browser.new_page(viewport=viewport)
        self.addCleanup(page.context.close)
        self.requested, errors = [], []
        page.on("request", lambda request: self.requested.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        self.addCleanup(self.assertEmpty, errors)
        page.clock.install()  # Time passes as usual, but a test can skip ahead.
        page.goto(self.url)
        expect(page.locator("#source-label")).to_have_text("German")
        self.source, self.target = page.locator("#source"), page.locator("#target")
        self.status, self.swap = page.locator("#status"), page.locator("#swap")
        return page

    def type_and_wait(self):
        self.source.fill(TYPED)
        expect(self.target).to_have_value(TRANSLATED)

    def choose_file(self, name, content):
        self.page.locator("#file").set_input_files(self.file(name, content))

    def download(self):
        """Follows the page's link, and returns the name and the text of the file."""
        with self.page.expect_download() as download:
            self.page.get_by_role("link").press("Enter")
        return download.value.suggested_filename, download.value.path().read_text("utf-8")

    def wait_until(self, condition):
        """Unlike a sleep, this lets the browser's events arrive."""
        for _ in range(PATIENCE * 20):
            if condition():
                return
            self.page.wait_for_timeout(50)
        self.fail("the condition never became true")

    def test_it_works_by_keyboard_on_a_small_phone_with_nothing_from_outside(self):
        self.start(scripted.faithful(caveats=[MARKUP]), api_key="key")
        page = self.open_page({"width": 340, "height": 700})
        expect(page.locator("#caveats")).to_have_text(MARKUP)
        expect(page.locator("#caveats")).to_be_in_viewport()
        page.get_by_label("German", exact=True).fill(f"Der König sah {MARKUP}.")
        expect(self.status).to_contain_text("enter the API key")
        page.get_by_label("API key").fill("key")
        expect(self.target).to_have_value(f"The king saw {MARKUP}.")
        expect(page.locator("figure line")).to_have_count(5)

        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(self.target).to_have_value(f"Der König sah {MARKUP}.")
        self.assertStartsWith(page.title(), "English to German")
        self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), 340)
        page.get_by_label("English", exact=True).fill("שלום עולם")
        expect(page.locator("figure")).to_have_attribute("dir", "rtl")

        self.choose_file("ä.html", "<h1>The king</h1>")
        self.assertEqual(self.download(), ("ä.de.html", "<h1>Der König</h1>"))
        self.assertEmpty([url for url in self.requested if not url.startswith(self.url)])

    def test_swapping_back_or_restoring_brings_back_the_typed_text(self):
        self.start()
        page = self.open_page()
        self.type_and_wait()
        self.swap.dblclick()
        expect(self.source).to_have_value(TYPED)
        expect(self.target).to_have_value(TRANSLATED)

        self.swap.click()
        expect(self.source).to_have_value(TRANSLATED)
        self.source.fill("The house")
        page.reload()
        expect(self.target).to_have_value("Der Haus")
        page.get_by_role("button", name="Restore").click()
        expect(self.source).to_have_value(TYPED)
        expect(self.target).to_have_value(TRANSLATED)
        expect(page.locator("#earlier-texts span")).to_have_text("The house")

    def test_swapping_during_a_translation_keeps_the_text_and_drops_the_request(self):
        gate = self.start_with_gate()
        page = self.open_page()
        self.type_and_wait()
        self.source.fill("Der Brot")
        self.wait_until(lambda: gate.held)
        self.swap.click()
        expect(page.locator("#source-label")).to_have_text("English")
        expect(self.source).to_have_value("Der Brot")
        expect(self.target).not_to_have_value("")
        self.wait_until(lambda: self.active_requests() == 0)
        gate.open()
        self.swap.click()
        expect(self.target).to_have_value("The bread")
        expect(self.source).to_have_value("Der Brot")

    def test_it_keeps_the_text_and_the_download_and_recovers_when_the_server_returns(self):
        self.start()
        self.open_page()
        self.type_and_wait()
        self.choose_file("a.txt", "Haus")
        expect(self.page.get_by_role("link")).to_be_visible()
        self.stop()
        self.source.fill("Der Haus")
        expect(self.status).to_contain_text("does not answer")
        expect(self.target).to_have_value("")
        for _ in range(2):
            self.swap.click()
            expect(self.status).to_contain_text("does not answer")
            expect(self.source).to_have_value("Der Haus")
        self.assertEqual(self.download(), ("a.en.txt", "House"))
        self.start()
        expect(self.target).to_have_value("The house")
        expect(self.status).to_be_empty()

    def test_it_asks_for_a_key_when_the_server_returns_with_one(self):
        self.start()
        page = self.open_page()
        expect(page.get_by_label("API key")).to_be_hidden()
        self.stop()
        self.start(scripted.faithful(caveats=["It is new."]), api_key="key")
        self.source.fill(TYPED)
        self.choose_file("a.txt", "Haus")
        expect(page.locator("#file-status")).to_contain_text("enter the API key")
        expect(page.locator("#caveats")).to_have_text("It is new.")
        page.get_by_label("API key").fill("wrong")
        expect(self.status).to_contain_text("the API key is wrong")
        page.get_by_label("API key").fill("key")
        expect(self.target).to_have_value(TRANSLATED)
        self.assertEqual(self.download(), ("a.en.txt", "House"))

    def test_it_notices_a_frozen_server_but_waits_for_a_slow_translation(self):
        gate = self.start_with_gate()
        page = self.open_page()
        self.source.fill("Brot")
        self.wait_until(lambda: gate.held)
        with page.expect_response("**/health"):
            page.clock.run_for(5000)
        page.wait_for_timeout(100)
        page.clock.run_for(6000)
        gate.open()
        expect(self.target).to_have_value("Bread")
        self.assertLen(gate.held, 1)

        self.stop()
        with socket.create_server(("127.0.0.1", self.port)):  # It connects, but never answers.
            self.source.fill(TYPED)
            expect(self.status).to_have_text("Translating…")
            page.clock.run_for(10_500)
            expect(self.status).to_contain_text("does not answer")
        self.start()
        expect(self.target).to_have_value(TRANSLATED)

    def test_a_word_document_is_offered_and_comes_back_intact(self):
        self.start()
        page = self.open_page()
        expect(page.locator("#file-label")).to_contain_text(".docx")
        self.choose_file("a.docx", word_files.docx(word_files.paragraph("Der König")))
        with page.expect_download() as download:
            page.get_by_role("link").press("Enter")
        self.assertEqual(download.value.suggested_filename, "a.en.docx")
        body = word_files.tree(download.value.path().read_bytes())
        self.assertEqual(word_files.outline(body), "<p>The king</p>")

    def test_the_latest_chosen_file_wins(self):
        gate = self.start_with_gate()
        self.open_page()
        self.choose_file("slow.txt", "Brot\n" * 300)
        self.wait_until(lambda: gate.held)
        self.choose_file("quick.txt", "Haus")
        expect(self.page.get_by_role("link")).to_contain_text("quick.txt")
        self.wait_until(lambda: self.active_requests() == 0)  # The slow one has been dropped.
        gate.open()
        self.type_and_wait()
        self.assertEqual(self.download(), ("quick.en.txt", "House"))

    def test_it_shows_every_warning_and_the_cause_of_a_refusal(self):
        self.start()
        page = self.open_page()
        self.source.fill("Le roi est parti\n```")
        expect(page.locator("#warnings li")).to_contain_text(["line 2", "neither German nor"])
        self.type_and_wait()
        expect(page.locator("#warnings")).to_be_hidden()
        self.choose_file("empty.md", "")
        expect(page.locator("#file-warnings")).to_contain_text("No text to translate")
        self.choose_file("large.txt", "a" * 1_000_000)
        expect(page.locator("#file-status")).to_contain_text("large.txt is over the limit")
        expect(page.locator("#file-warnings")).to_be_hidden()

    def test_a_correction_is_saved_and_doubtful_words_are_highlighted_as_text(self):
        memory = self.folder / "memory.csv"
        self.doubt("king|house")
        self.start(memory=memory)
        page = self.open_page()
        marks, save = page.locator("#highlights mark"), page.get_by_text("Save correction")
        self.source.fill(f"😀 Der König\n{MARKUP} Der Haus")
        expect(marks).to_have_text(["king", "house"])
        expect(page.locator("img")).to_have_count(0)
        expect(save).to_be_hidden()
        self.target.press("Control+Home")
        self.target.press("End")
        self.target.press_sequentially("dom")
        expect(marks).to_have_text(["house"])

        self.type_and_wait()
        self.target.fill("The monarch left")
        save.click()
        expect(page.locator("#save-status")).to_have_text("Your correction is saved.")
        self.assertEqual(read_sentence_pairs(memory, ["de", "en"]), [(TYPED, "The monarch left")])
        page.reload()
        expect(self.target).to_have_value("The monarch left")
        expect(marks).to_have_count(0)

    def test_an_edit_outlives_a_late_answer_a_reload_a_swap_and_a_new_text(self):
        gate = self.start_with_gate()
        page = self.open_page()
        self.source.fill("Der Brot")
        self.wait_until(lambda: gate.held)
        self.target.fill("My loaf")
        gate.open()
        self.wait_until(lambda: self.active_requests() == 0)
        expect(self.target).to_have_value("My loaf")
        expect(page.get_by_text("Save correction")).to_be_hidden()  # The server has no memory.
        page.reload()
        expect(page.locator("#source-label")).to_have_text("German")
        self.swap.click()
        expect(self.source).to_have_value("My loaf")
        self.swap.click()
        expect(self.source).to_have_value("Der Brot")
        expect(self.target).to_have_value("My loaf")

        self.type_and_wait()
        page.get_by_role("button", name="Restore").click()
        expect(self.source).to_have_value("Der Brot")
        expect(self.target).to_have_value("My loaf")
        page.get_by_text("Translate again").click()
        expect(self.target).to_have_value("The bread")
        expect(page.locator("#earlier-texts span")).to_have_text(["Your edit: My loaf", TYPED])

    def test_a_phone_shows_all_paragraphs(self):
        self.start()
        page = self.open_page({"width": 1280, "height": 800})
        self.source.fill("\n\n".join(["Der König ging in der Haus und sah Männer. " * 4] * 3))
        expect(self.target).not_to_have_value("")
        boxes = "[...document.querySelectorAll('textarea')]"
        nothing_is_hidden = f"{boxes}.every((box) => box.scrollHeight <= box.clientHeight)"
        for viewport in (page.viewport_size, PHONE):
            page.set_viewport_size(viewport)
            self.wait_until(lambda: page.evaluate(nothing_is_hidden))

    def test_a_script_on_another_site_needs_its_origin_allowed(self):
        self.start()
        other_site = f"http://localhost:{self.port}"  # It is the same server under another origin.
        page = self.open_page()
        page.goto(f"{other_site}/health")
        script = """([url, fields]) => fetch(url, {
            method: "POST",
            body: JSON.stringify(fields),
            headers: {"Content-Type": "application/json"}
        }).then((response) => response.json(), () => "blocked")"""
        arguments = [f"{self.url}translate", {"q": "Haus", **TO_ENGLISH}]
        self.assertEqual(page.evaluate(script, arguments), "blocked")
        self.stop()
        self.start(allowed_origins=[other_site])
        self.assertEqual(page.evaluate(script, arguments), {"translatedText": "House"})
