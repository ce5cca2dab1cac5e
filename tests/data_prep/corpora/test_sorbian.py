"""The Sorbian corpus, with invented text in its layout, from a folder and from a local server."""

import gzip
import io
import tarfile
from unittest import mock

from data_prep.common.files import sha256
from data_prep.common.options import DataOptions
from data_prep.corpora import has_pair, open_corpus, sorbian
from data_prep.stages.cleaning import CleanedCorpus
from tests.support.base import TestCase
from tests.support.server import serving

# Each number stands for a sentence, which means the same in every language.
TEXTS = {
    "66408_DSB_monolingual.txt.gz": ("dsb", [1, 2, 2, 10, 20, 100]),
    "8815_DSB_wikipedia_2021.txt.gz": ("dsb", [1, 3, 30]),
}
PARALLEL_TEXTS = {
    "train.hsb-de": (("de", "hsb"), [10, 11, 12]),
    "train2021.hsb-de": (("de", "hsb"), [12, 20, 21, 101]),
    "40194_train_dsb_de": (("de", "dsb"), [20, 30]),
    "train_dsb_hsb_62564": (("dsb", "hsb"), [3, 10, 11]),
}
ARCHIVES = {
    "devtest_dsb_hsb_2022.tar.gz": (("dsb", "hsb"), {"valid_dsb_hsb": 100, "dev_dsb_hsb_new": 101}),
    "devtest.tar.gz": (("de", "hsb"), {"devel.hsb-de": 102, "devel_test.hsb-de": 103}),
    "devtest.dsb-de.tgz": (("de", "dsb"), {"devel.dsb-de": 104, "devel_test.dsb-de": 105}),
}


def sentences(language, numbers):
    return [f"Sentence {number} in {language}." for number in numbers]


def file_content(language, numbers):
    return "\r\n".join(sentences(language, numbers)).encode()


def write_mirror(folder):
    folder.mkdir()
    texts = dict(TEXTS)
    for name, (languages, numbers) in PARALLEL_TEXTS.items():
        texts |= {f"{name}.{language}.gz": (language, numbers) for language in languages}
    for name, (language, numbers) in texts.items():
        (folder / name).write_bytes(gzip.compress(file_content(language, numbers)))
    for name, (languages, sets) in ARCHIVES.items():
        with tarfile.open(folder / name, "w:gz") as archive:
            for member, number in sets.items():
                for language in languages:
                    content = file_content(language, [number]) + b"\n"
                    info = tarfile.TarInfo(f"{member}.{language}")
                    info.size = len(content)
                    archive.addfile(info, io.BytesIO(content))
    return folder


class SorbianTest(TestCase):
    def setUp(self):
        super().setUp()
        self.mirror, self.cache = write_mirror(self.folder / "mirror"), self.folder / "cache"
        digests = {path.name: sha256(path) for path in self.mirror.iterdir()}
        self.assertCountEqual(sorbian._digests(), digests)
        self.enterContext(mock.patch.object(sorbian, "_digests", return_value=digests))

    def open(self, languages=("dsb", "hsb"), mirror=None):
        options = DataOptions("sorbian", str(mirror or self.mirror), cache=str(self.cache))
        return open_corpus(languages, options)

    @TestCase.cases(
        dsb_hsb=({"dsb": [1, 2, 20, 3, 30], "hsb": [11, 12, 20, 21]}, 100, 101),
        de_hsb=({"de": [10, 11, 30], "hsb": [21, 101]}, 102, 103),
        de_dsb=({"de": [10, 11, 12, 21, 101], "dsb": [1, 2, 10, 100, 3, 30]}, 104, 105),
    )
    def test_training_text_has_no_duplicates_held_out_lines_or_known_translations(self, case):
        training, dev, test = case
        languages = list(training)
        corpus = CleanedCorpus(self.open(languages), languages, self.cache, drops=True)
        for language, numbers in training.items():
            self.assertEqual(list(corpus.monolingual(language)), sentences(language, numbers))
            self.assertEqual(corpus.parallel("dev")[language], sentences(language, [dev]))
            self.assertEqual(corpus.parallel("test")[language], sentences(language, [test]))

    def test_a_url_serves_as_a_mirror(self):
        url = self.enterContext(serving(self.mirror)).url
        self.assertEqual(self.open(mirror=url).monolingual("hsb")[0], "Sentence 11 in hsb.")

    def test_every_run_credits_the_data_and_points_to_its_terms(self):
        for _ in range(2):
            with self.assertLogs("data_prep", "INFO") as logs:
                CleanedCorpus(self.open(), ["dsb", "hsb"], self.cache, drops=True).show_notices()
            self.assertRegex("".join(logs.output), "Sorbian Institute.*Witaj.*check its terms")

    def test_a_changed_file_and_a_wrong_mirror_are_refused(self):
        (self.mirror / "train.hsb-de.hsb.gz").write_bytes(gzip.compress(b"Other text."))
        with self.assertRefused("train.hsb-de.hsb.gz", "sha256"):
            self.open().monolingual("hsb")
        with self.assertRefused("--mirror", "WMT22_UnsupVeryLowResMT_Data"):
            self.open(mirror=self.folder)

    def test_a_pair_that_a_corpus_lacks_is_refused_with_the_choices(self):
        self.assertTrue(has_pair("sorbian", ["hsb", "de"]))
        self.assertFalse(has_pair("multi30k", ["de", "hsb"]))
        with self.assertRefused("dsb-hsb, de-hsb, de-dsb", "--pair"):
            self.open(["de", "en"])
        with self.assertRefused("--corpus sorbian"):
            open_corpus(["dsb", "hsb"], DataOptions())
