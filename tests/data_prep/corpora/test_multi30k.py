"""Multi30k, with invented text in its layout."""

import gzip
from unittest import mock

from data_prep.common.files import sha256
from data_prep.common.options import DataOptions
from data_prep.corpora import multi30k, open_corpus
from tests.support.base import TestCase


class Multi30kTest(TestCase):
    def test_english_lines_that_the_french_translates_are_left_out(self):
        texts = {"task1/train.en": "A dog runs.\n", "task1/train.fr": "Un chien court.\n"}
        texts |= {f"task2/train.{i}.en": f"a dog  runs\nCat {i}.\n" for i in range(1, 6)}
        digests = {}
        for name, text in texts.items():
            path = self.folder / f"data/{name.replace('/', '/raw/')}.gz"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(gzip.compress(text.encode()))
            digests[name] = sha256(path)
        self.enterContext(mock.patch.dict(multi30k._DIGESTS, digests))
        options = DataOptions("multi30k", str(self.folder), cache=str(self.folder / "cache"))
        corpus = open_corpus(["en", "fr"], options)
        self.assertEqual(list(corpus.monolingual("fr")), ["Un chien court."])
        self.assertEqual(list(corpus.monolingual("en")), [f"Cat {i}." for i in range(1, 6)])
        self.assertLen(list(open_corpus(["de", "en"], options).monolingual("en")), 10)
