"""WMT's layout with invented text, from a folder and from a local server."""

import gzip
import hashlib
import io
import tarfile
from unittest import mock
from urllib.parse import urlsplit

from sacrebleu.dataset import DATASETS

from data_prep.common.files import sha256
from data_prep.common.options import DataOptions
from data_prep.corpora import open_corpus
from data_prep.corpora.wmt import news_crawl_url
from tests.support.base import TestCase, compose
from tests.support.server import serving


def crawled(year, count=300):
    return [f"Line {number * 7919 % 10007} of {year}." for number in range(count)]


class WmtTest(TestCase):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(serving(self.folder / "mirror"))
        self.first, self.second = (self.put_crawl(year, crawled(year)) for year in (2013, 2014))

    def put(self, address, content):
        path = self.server.folder / urlsplit(address).path.lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def put_crawl(self, year, lines):
        return self.put(news_crawl_url("de", year), gzip.compress("\n".join(lines).encode()))

    def put_set(self, name, pair):
        content = io.BytesIO()
        with tarfile.open(fileobj=content, mode="w:gz") as archive:
            for member in DATASETS[name].langpairs[pair]:
                text = f'<doc>\n<p>\n<seg id="1">{member} </seg>\r\n<seg id="2">A & <b></seg>\n'
                info = tarfile.TarInfo(member)
                info.size = len(text)
                archive.addfile(info, io.BytesIO(text.encode()))
        self.put(DATASETS[name].data[0], content.getvalue())

    def corpus(self, other="de", mirror=None, years=(2013, 2014), **options):
        mirror, cache = str(mirror or self.server.url), str(self.folder / "cache")
        data = DataOptions("wmt", mirror, years=years, cache=cache, **options)
        return open_corpus(sorted([other, "en"]), data)

    def lines(self, **options):
        return list(self.corpus(**options).monolingual("de"))

    def test_years_are_read_in_turn_and_downloaded_once(self):
        for mirror in (self.server.url, self.server.url, self.server.folder):
            self.assertEqual(self.lines(mirror=mirror), crawled(2013) + crawled(2014))
        self.assertLen(self.server.sent, 2)

    def test_a_year_past_the_limit_is_not_downloaded(self):
        path = self.put_crawl(2007, crawled(2007))
        self.assertEqual(self.lines(sentences=5, years=()), crawled(2007)[:5])
        self.assertEqual(self.server.sent, [(path.name, 0)])

    def test_years_that_are_named_share_the_limit(self):
        self.assertEqual(self.lines(sentences=9), crawled(2013)[:4] + crawled(2014)[:5])
        self.put_crawl(2015, crawled(2015, 2))
        self.assertLen(self.lines(sentences=9, years=(2015, 2014)), 9)

    def test_the_posters_years_and_sets_come_with_the_corpus(self):
        self.assertEqual(compose("rwth-batch", "paper").data, DataOptions())
        data = compose("rwth-batch", "paper", values={"data.corpus": "wmt"}).data
        self.assertEqual(data.years, (2014, 2015, 2016, 2017))
        for split, name, year in [
            ("dev", data.dev_set, 2015),
            ("test", data.test_set, 2018),
            ("test", "wmt17", 2017),
        ]:
            self.put_set(name, "de-en")
            lines = self.corpus(**{f"{split}_set": name}).parallel(split)
            self.assertIn(f"newstest{year}-deen-src.de", lines["de"][0])
        with self.assertRefused("wmt18 has no fr-en", "data.test_set", "wmt14/full"):
            self.corpus("fr", test_set="wmt18")

    def test_an_interrupted_download_resumes_by_itself_or_with_the_next_command(self):
        self.server.bytes_per_reply, self.server.bytes_left = 200, 400
        with self.assertRefused("cannot download", "same command"):
            self.lines(years=(2013,))
        self.server.bytes_left = 10**9
        self.assertEqual(self.lines(years=(2013,)), crawled(2013))
        self.assertEqual([start for _, start in self.server.sent[:4]], [0, 199, 398, 597])

    @TestCase.cases(changed_file=True, no_ranges=False)
    def test_a_download_that_cannot_resume_starts_again(self, supports_ranges):
        self.server.bytes_left, self.server.supports_ranges = 300, supports_ranges
        with self.assertRefused("cannot download"):
            self.lines(years=(2013,))
        self.server.bytes_left, lines = 10**9, crawled(1999 if supports_ranges else 2013)
        self.put_crawl(2013, lines)
        self.assertEqual(self.lines(years=(2013,)), lines)

    def test_the_first_hash_is_recorded_and_checked_afterwards(self):
        self.lines()
        before = sha256(self.first)
        self.put_crawl(2013, ["Other text."])
        with self.assertRefused(before, sha256(self.first)):
            self.lines(mirror=self.server.folder)
        next(self.folder.glob(f"cache/**/{self.first.name}")).write_bytes(b"damaged")
        with self.assertRefused(before, sha256(self.first)):
            self.lines()

    def test_a_bad_first_copy_is_named_and_does_not_rule_out_the_good_one(self):
        complete = self.first.read_bytes()
        for content, cause in [(b"<html>Moved</html>", "not a gzip"), (complete[:-50], "damaged")]:
            self.first.write_bytes(content)
            with self.assertRefused(self.first.name, cause):
                self.lines()
        self.first.write_bytes(complete)
        self.assertLen(self.lines(), 600)

    @TestCase.cases(
        de=("de", {"wmt13": "newstest2013", "wmt16": "newstest2016"}),
        fr=("fr", {"wmt13": "newstest2013", "wmt14/full": "newstest2014"}),
        ro=("ro", {"wmt16/dev": "newsdev2016", "wmt16": "newstest2016"}),
        ru=("ru", {"wmt15": "newstest2015", "wmt16": "newstest2016"}),
    )
    def test_each_pair_has_the_papers_dev_and_test_sets(self, case):
        other, sets = case
        for split, (name, title) in zip(("dev", "test"), sets.items(), strict=True):
            self.put_set(name, f"{other}-en")
            for language, lines in self.corpus(other, years=()).parallel(split).items():
                self.assertRegex(lines[0], rf"{title}.*\.{language}\.sgm$")
                self.assertEqual(lines[1:], ["A & <b>"])

    def test_an_archive_is_checked_against_sacrebleus_md5(self):
        self.put_set("wmt13", "de-en")
        dataset = DATASETS["wmt13"]
        published, address = dataset.md5[0], f"{self.server.url}/wmt13/test.tgz"
        with self.assertLogs("data_prep", "WARNING") as logs:
            self.corpus(mirror=self.server.folder).parallel("dev")
        self.assertIn(published, logs.output[0])

        self.enterContext(mock.patch.object(dataset, "data", [address]))
        unmirrored = DataOptions("wmt", cache=str(self.folder / "other"))
        with self.assertRefused(published, "--mirror"):
            open_corpus(["de", "en"], unmirrored).parallel("dev")
        right = hashlib.md5((self.server.folder / "wmt13" / "test.tgz").read_bytes()).hexdigest()
        with mock.patch.object(dataset, "md5", [right]), self.assertNoLogs("data_prep", "WARNING"):
            self.assertLen(open_corpus(["de", "en"], unmirrored).parallel("dev")["de"], 2)

    def test_an_archive_without_the_set_is_named(self):
        self.put(DATASETS["wmt13"].data[0], gzip.compress(b"no archive"))
        with self.assertRefused("test.tgz", "not WMT's archive"):
            self.corpus().parallel("dev")
