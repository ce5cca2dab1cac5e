"""The novels' layout with invented text, from a folder and from a local server."""

import hashlib
from unittest import mock

from data_prep.common.options import DataOptions
from data_prep.corpora import novels, open_corpus
from tests.support.base import TestCase
from tests.support.server import serving

NOVEL = """<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><p>Licence</p></teiHeader><text>
<front><p>Preface</p></front>
<body><div><head>One</head><p>It was <hi>very</hi>
   dark &amp; cold.</p><p>{}</p></div></body></text></TEI>"""
TATOEBA = "OPUS-MT-testsets/datasets/helsinki_nlp/tatoeba/testsets/eng-hun/tatoeba-test-v2021-08-07"
FILES = {
    "ELTeC-eng/level1/A.xml": NOVEL.format("First."),
    "ELTeC-eng/level1/B.xml": NOVEL.format("Second."),
    "ELTeC-hun/level1/C.xml": NOVEL.format("Harmadik."),
    f"{TATOEBA}.eng": "".join(f"Sentence {number} has just six words.\n" for number in range(1600)),
    f"{TATOEBA}.hun": "".join(f"Mondat {number}.\n" for number in range(1600)),
}


class NovelsTest(TestCase):
    def setUp(self):
        super().setUp()
        self.mirror = self.folder / "mirror"
        for name, text in FILES.items():
            (self.mirror / name).parent.mkdir(parents=True, exist_ok=True)
            (self.mirror / name).write_text(text, "utf-8")
        digests = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in FILES.items()}
        self.enterContext(mock.patch.object(novels, "_digests", return_value=digests))

    def open(self, mirror=None, other="hu"):
        options = DataOptions(
            "novels", str(mirror or self.mirror), cache=str(self.folder / "cache")
        )
        return open_corpus(sorted(["en", other]), options)

    def test_a_line_is_a_paragraph_of_the_body(self):
        url, opening = self.enterContext(serving(self.mirror)).url, "It was very dark & cold."
        for mirror in (url, self.mirror):
            lines = list(self.open(mirror).monolingual("en"))
            self.assertEqual(lines, [opening, "First.", opening, "Second."])

    def test_dev_and_test_are_apart_and_aligned(self):
        test, dev = map(self.open().parallel, ("test", "dev"))
        self.assertEqual([len(test["hu"]), len(dev["en"])], [1000, 500])
        self.assertNoCommonElements(test["en"], dev["en"])
        self.assertEqual([f"Mondat {line.split()[1]}." for line in dev["en"]], dev["hu"])

    def test_short_and_repeated_sentences_are_left_out(self):
        long = "one two three four five six"
        pairs = [("a", "too short"), ("a", long), ("a", f"{long}!"), ("b", long), ("c", f"{long}?")]
        kept = novels.split_pairs(*zip(*pairs, strict=True))["test"]
        self.assertCountEqual(kept, [("a", long), ("c", f"{long}?")])

    def test_a_changed_novel_and_a_missing_language_are_named(self):
        (self.mirror / "ELTeC-hun/level1/C.xml").write_text(NOVEL.format("Más."), "utf-8")
        with self.assertRefused("C.xml", "sha256"):
            list(self.open().monolingual("hu"))
        with self.assertRefused("ELTeC-fra"):
            self.open(other="fr")


class ManifestTest(TestCase):
    def test_it_lists_every_novel_and_set(self):
        folders = [path.partition("/")[0] for path in novels._digests()]
        counts = {name: folders.count(name) for name in novels._HOMES}
        self.assertEqual(list(counts.values()), [98, 99, 100, 100, 6])
