"""Nothing but the words changes, whatever the model writes."""

import re
import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st

from data_prep.common.direction import Direction
from data_prep.common.normalization import normalise, visible
from data_prep.tokenization.tokens import GLUE
from tests.support import scripted, strategies
from tests.support.base import TestCase
from unmt_tf.translation.markup.glossary import NO_GLOSSARY
from unmt_tf.translation.markup.invisible import cleaned
from unmt_tf.translation.markup.span_finder import find_spans
from unmt_tf.translation.markup.spans import Kind, Span, text_of

EACH_KIND = TestCase.cases(**{kind: kind for kind in scripted.KINDS})
SPANS = [
    *["anna.berg@example.org", "@anna_berg", "#haus", "/usr/local/haus", "~/haus/.brot"],
    *["config_v2.yaml", "haus.txt", "src/haus/brot", r"C:\Haus\neu.txt", "hausBrot", "haus()"],
    *["%s", "%(name)s", "%1$-5.2f", "%s%d", "{count}", "{0:>3}", "{{ der haus }}", "${haus}"],
    *["$HAUS", "&amp;", "&#39;", "`klein_und_gut`", "`der könig`", "<code>der könig</code>"],
    *["https://example.org/haus?in=1&b=(2)", "www.haus.de", "--haus", "--haus=gut", "-h"],
    *["7%", "$5.50", "&", "→", "🙂", "👩\u200d🔬", "<haus>", "<!-- der -->", "__init__"],
    *[
        "2024-03-05",
        "03/05/2024",
        "km/h",
        "m²",
        "H₂O",
        "+49",
        "1990–95",
        "UTF-8",
        "-5",
        "20°C",
        "1’000",
        "1.2.3",
    ],
    *["50%%", "%d%%", "<%s>", "#%lu", "{name: >10}", "{ name }", ":class:`Haus`", ":haus:", "%.*s"],
    *[
        "'%s'",
        "`%s'",
        "[%s]",
        "<haus>/brot",
        "a[1:]",
        "haus(der, in)",
        'haus="gut"',
        "*.txt",
        "C++",
    ],
    *[
        "<?php der > haus ?>",
        "<%= der könig %>",
        "{0, number, integer}",
        "$(der haus)",
        "AT&T",
        "!=",
    ],
]
PROSE = [
    "Don’t—well-known, 3.5 or 12:30... Mr. Li’s U.S.A.; 1,000--no.",
    "Ein- und Ausgang, 10-year-old MP3-Datei, 1990s l'eau col·legi ¿Qué? ...und… z.B. 1.000,50 m",
    "你好，世界。我有3个苹果,ok 서울(Seoul)은 בית־ספר বাংলা। می\u200cروم، Ինչո՞ւ བོད་ཡིག་",
]
PAIRS = [("<b>", "</b>"), ('<a href="/in">', "</a>"), ("„", "“"), ("(", ")"), ("[", "](/in)")]
WORDS = st.sampled_from([*scripted.WORDS, *scripted.NOUNS, "Merkel", "42", "gut,", "ging."])


def wrap(pair, inner):
    return f"{pair[0]}{inner}{pair[1]}"


def phrases(leaves):
    def longer(inner):
        joined = st.lists(inner, min_size=1, max_size=6).map(" ".join)
        return joined | st.builds(wrap, st.sampled_from(PAIRS), joined)

    return st.recursive(leaves, longer, max_leaves=30)


def tree(text):
    """Returns the text's PAIRS and each `%s` as nested, sorted lists. Fails unless they nest."""
    stack = [[]]
    for mark in re.findall(r"%s|<[^>]*>|\]\(/in\)|[\"„“()\[\]]", text):
        if mark == "%s":
            stack[-1].append([mark])
        elif mark in dict(PAIRS):
            stack.append([mark])
        else:
            opening, *inner = stack.pop()
            assert (opening, mark) in PAIRS, text
            stack[-1].append([opening, *sorted(inner)])
    [top_level] = stack
    return sorted(top_level)


def reverse(tokens):
    return [*tokens[-2::-1], tokens[-1]]


class ExamplesTest(TestCase):
    def check(self, translator, examples, **options):
        found = translator.translate(list(examples), "en", **options)
        self.assertEqual(dict(zip(examples, found, strict=True)), examples)

    @EACH_KIND
    def test_layout_capitals_and_markup_are_kept(self, kind):
        examples = {
            "DER KÖNIG GING IN DER HAUS.": "THE KING WENT INTO THE HOUSE.",
            "Der KÖNIG ging.": "The KING went.",
            "- der Haus": "- the house",
            "  12. Der König ging.": "  12. The king went.",
            "> ## [x] Der Haus": "> ## [x] The house",
            "Brot\tDer König ist gut.\t\t42\t": "Bread\tThe king is good.\t\t42\t",
            "-h, --haus     der Haus": "-h, --haus     the house",
            r"Der König.\nDer Haus\n": r"The king.\nThe house\n",
            "--haus=X  der Haus  ist": "--haus=X  the house is",
            "%s Brot": "%s bread",
            "Der <b>König</b> ging in der <a href='/x'>Haus</a>.": (
                "The <b>king</b> went into the <a href='/x'>house</a>."
            ),
            "**Der König ging.** Er ist _gut_.": "**The king went.** He is _good_.",
            'Er sagte: "Komm her!"': 'He said: "Come here!"',
            "Er sah ( gut ) Brot": "He saw ( good ) bread",
            "« Komm her », sagte er": "« Come here », said he",
            "<li><a>Haus</a><a>Brot</a></li>": "<li><a>House</a><a>Bread</a></li>",
            "\ufeffDer\xa0Ko\u0308nig \u200b ging. \r\n": "The king went.",
        }
        self.check(scripted.faithful(kind), examples)

    @EACH_KIND
    def test_tags_follow_their_words(self, kind):
        examples = {
            "<b>König</b> sah <i>gut <u>Brot</u></i>.": "<i><u>Bread</u> good</i> saw <b>king</b>.",
            "Er sah <b>%s</b> und Haus.": "House and <b>%s</b> saw he.",
            "Er <b>sah %s</b> <i>gut</i>.": "<i>Good</i> <b>%s saw</b> he.",
        }
        self.check(scripted.faithful(kind, reverse), examples)

    def test_a_sentence_with_tags_is_one_segment_and_a_tab_separates_text_runs(self):
        translator = scripted.faithful()
        translator.translate(['Der <b>König</b> "ging".\tEr ist gut.'], "en")
        stop = f"{GLUE}."
        expected = [["der", "könig", "ging", stop], ["er", "ist", "gut", stop]]
        self.assertEqual(translator._backend.batches, [expected])

    @EACH_KIND
    def test_a_heading_gains_no_punctuation_and_an_output_is_never_only_punctuation(self, kind):
        comma, colon, stop = (mark if kind == "moses" else GLUE + mark for mark in ",:.")
        examples = {"Haus": "House", "Der Haus": "The house", "Datei öffnen": "File open"}
        adds = scripted.faithful(kind, lambda words: [comma, words[0], comma, *words[1:], colon])
        self.check(adds, examples)
        self.check(scripted.faithful(kind, lambda words: [*words, "is", "good", stop]), examples)
        ends_in_a_stop = scripted.faithful(kind, lambda words: [*words[:-1], stop])
        self.check(ends_in_a_stop, {"Datei:": "File:", "Ist er gut?": "Is he good?"})
        only_stops = scripted.faithful(kind, lambda words: [stop] * 4)
        self.check(only_stops, examples | {"Er ist gut.": "He is good."})
        [found] = only_stops.translate_in_detail(["Er ist gut."], Direction.into(1))
        self.assertEqual([segment.output for segment in found.segments], [[]])

    @EACH_KIND
    def test_lists_of_numbers_and_names_keep_their_order(self, kind):
        numbers = " ".join(map(str, range(100, 124)))
        names = ", ".join(f"{letter}ax" for letter in "ABCFGHIJKLMNOPQRSTUV")
        for items in (numbers, names):
            [found] = scripted.unruly(kind).translate([f"Und er waren {items} Männer."], "en")
            self.assertIn(items, found)

    def test_neighbours_and_more_copied_tokens_than_placeholders_keep_their_order(self):
        line = " und ".join(map(str, range(10, 21)))
        examples = {f"{line}.": f"{line}.".replace("und", "and")}
        examples["Er sah Angela Merkel."] = "Angela Merkel saw he."
        self.check(scripted.faithful(rewrite=reverse), examples)

    @EACH_KIND
    def test_the_style_of_quotes_and_apostrophes_changes_nothing_that_the_model_reads(self, kind):
        translator = scripted.faithful(kind)
        for line in ['He don\'t "come" here.', "He don’t “come” here."]:
            translator.translate([line], "de")
        self.assertEqual(*translator._backend.batches)

    def test_a_fenced_block_is_kept_and_one_that_never_ends_is_named(self):
        lines = ["Haus", "````python", "  der  Haus ", "```", "````", "Brot"]
        found = scripted.faithful().translate(lines, "en")
        self.assertEqual(found, ["House", *lines[1:-1], "Bread"])
        with self.assertLogs("unmt_tf", "WARNING") as logs:
            scripted.faithful().translate(lines[:3], "en")
        self.assertIn("line 2", logs.output[0])

    def test_a_lone_surrogate_is_refused_with_its_line(self):
        with self.assertRefused("line 2", "U+D800"):
            scripted.faithful().translate(["Haus", "der \ud800"], "en")

    def test_each_kind_of_span_is_found_complete_and_prose_has_none(self):
        def spans(text):
            found = find_spans([Span(Kind.TEXT, text)], NO_GLOSSARY, hides_quotes=False)
            return [span.text for span in found if span.kind is not Kind.TEXT]

        for span in SPANS:
            self.assertEqual(spans(f"{span}, und (er sah {span})."), [span, span])
        for prose in PROSE:
            self.assertEmpty(spans(prose))
        self.assertEqual(spans("打开%s文件，见https://x.cn/中文。"), ["%s", "https://x.cn/中文"])
        self.assertEqual(spans("Haus* König🙂 ging.[1]"), ["*", "🙂", "[1]"])

    @EACH_KIND
    def test_numbers_stay_whole_and_with_their_units(self, kind):
        examples = {
            "Er sah 2 000 Männer und 7 000 Stein.": "He saw 2 000 men and 7 000 stone.",
            "Er ging 30 km/h, +49 30 1234.": "He went 30 km/h, +49 30 1234.",
        }
        self.check(scripted.faithful(kind), examples)
        for number in (
            "2 000",
            "10\xa0000",
            "1\u202f234,5 €",
            "30 km/h",
            "§ 3",
            "10 - 20",
            "2 : 1",
            "5,- €",
            "5 €",
            "10&nbsp;000",
        ):
            [found] = scripted.unruly(kind).translate([f"Er sah {number} und {number}."], "en")
            self.assertEqual(found.count(number), 2)

    @EACH_KIND
    def test_common_words_between_slashes_or_before_a_footnote_are_translated(self, kind):
        examples = {
            "Er sah Brot und/nicht Stein.": "He saw bread and/not stone.",
            "Komm/Sah": "Come/Saw",
            "Er sah haus/quax in /haus/brot.": "He saw haus/quax into /haus/brot.",
            "Der König¹ sah 5 km².": "The king¹ saw 5 km².",
        }
        self.check(scripted.faithful(kind), examples)

    @EACH_KIND
    def test_a_label_keeps_its_colon_and_a_heading_is_not_repeated(self, kind):
        repeats = scripted.faithful(kind, lambda words: [*words, "into", *words])
        self.check(repeats, {"Der Haus": "The house"})
        for line in ("Datei: nicht gut", "Der Brot: 5 € und er ging"):
            self.assertIn(": ", scripted.unruly(kind).translate([line], "en")[0])

    def test_equal_copies_are_told_apart_by_their_position(self):
        examples = {"5 Euro, nicht 50 Euro": "5 Euro, not 50 Euro"}
        self.check(scripted.faithful(), examples)
        examples = {"5 Euro und 50 Euro.": "50 Euro and 5 Euro."}
        self.check(scripted.faithful(rewrite=reverse), examples)

    @EACH_KIND
    def test_only_the_texts_of_a_choice_or_between_colour_codes_are_translated(self, kind):
        examples = {
            "{haus, plural, =0 {nicht} one {# König} other {# Männer in {haus}}}": (
                "{haus, plural, =0 {not} one {# king} other {# men into {haus}}}"
            ),
            "Er sah {er, select, gut {{n, plural, other {Brot}}} other {Stein}}.": (
                "He saw {er, select, gut {{n, plural, other {Bread}}} other {Stone}}."
            ),
            "Der \x1b[1;31mKönig\x1b[0m ging": "The \x1b[1;31mking\x1b[0m went",
            "Der \x1b[38:5:1mKönig\x1b(B\x1b[m ging": "The \x1b[38:5:1mking\x1b(B\x1b[m went",
            "\x1b]8;;/der\x1b\\Haus\x1b]8;;\x07 ist": "\x1b]8;;/der\x1b\\House\x1b]8;;\x07 is",
            r"\033[32mHaus \e[33mBrot\e[m": r"\033[32mHouse \e[33mbread\e[m",
        }
        self.check(scripted.faithful(kind), examples)

    @EACH_KIND
    def test_a_label_keeps_one_accelerator(self, kind):
        examples = {
            "&Öffnen": "&Open",
            "_Datei öffnen": "_File open",
            "Datei ~öffnen...": "~File open...",
            "Ste&in": "&Stone",
            "Br_ot": "_Bread",
            "Der Ha&us": "The ho&use",
            "&Haus\tStrg+H": "&House\tStrg+H",
            "Haus && Brot": "House && bread",
            "Er sah _haus und der_könig.": "He saw _haus and der_könig.",
        }
        self.check(scripted.faithful(kind), examples)
        self.check(
            scripted.faithful(kind), {"&Datei öffnen": "Loa&d"}, glossary={"Datei öffnen": "Load"}
        )

    @EACH_KIND
    def test_special_spaces_and_direction_marks_are_kept_but_not_read(self, kind):
        examples = {
            "Er sah 5\xa0Männer.": "He saw 5\xa0men.",
            "«\u202fDer Haus\u202f»": "«\u202fThe house\u202f»",
            "\u200fDer König\u200e ging.": "\u200fThe king\u200e went.",
            "Er sah \u2068Brot\u2069.": "He saw \u2068bread\u2069.",
        }
        self.check(scripted.faithful(kind), examples)
        translator = scripted.faithful(kind)
        for text, expected in [
            ("Der König", "The king"),
            ("Der\xa0Kö\u200enig", "The\xa0\u200eking"),
        ]:
            [found] = translator.translate_passages([[Span(Kind.TEXT, text)]], Direction.into(1))
            self.assertEqual(found.text, expected)
        self.assertEqual(*translator.backend.batches)


class PropertiesTest(TestCase):
    @EACH_KIND
    def test_spans_come_out_byte_for_byte_and_in_order_and_nothing_like_them_is_added(self, kind):
        @settings(max_examples=60)
        @given(st.lists(st.tuples(WORDS, st.sampled_from(SPANS) | WORDS), min_size=1, max_size=15))
        def check(parts):
            line = " ".join(word for part in parts for word in part)
            [rest] = scripted.unruly(kind).translate([line], "en")
            prose = ""
            for span in (span for _, span in parts if span in SPANS):
                before, found, rest = rest.partition(span)
                self.assertEqual(found, span)
                self.assertNotRegex(f"{before[-1:]} {rest[:1]}", r"\w")
                prose += before
            self.assertRegex(prose + rest, r"^[\w .,;:!?'-]*$")

        check()

    @EACH_KIND
    def test_any_chunk_with_a_symbol_between_its_words_is_kept_whole(self, kind):
        symbols = st.text("#$%*+/:;=@\\^|.,!?", min_size=1, max_size=2)
        parts = st.sampled_from(["haus", "König", "x", "42"])
        chunk = st.tuples(parts, symbols, st.sampled_from(["haus", "Brot"]), symbols, parts)

        @settings(max_examples=60)
        @given(st.lists(chunk.map("".join), min_size=1, max_size=3))
        def check(chunks):
            [found] = scripted.unruly(kind).translate([f"Er sah {' und '.join(chunks)}."], "en")
            self.assertRegex(found, ".*".join(map(re.escape, chunks)))

        check()

    @EACH_KIND
    def test_pairs_stay_pairs_and_nest_as_before(self, kind):
        @settings(max_examples=80)
        @given(phrases(WORDS | st.just("%s")))
        def check(line):
            self.assertEqual(tree(scripted.unruly(kind).translate([line], "en")[0]), tree(line))

        check()

    @EACH_KIND
    def test_layout_and_capitals_stay_and_no_text_run_loses_its_words_or_gains_a_stop(self, kind):
        starts = st.sampled_from(["", "    ", "- ", "  3) ", "# ", "> 1. ", "• "])
        runs = st.lists(st.sampled_from(list(scripted.WORDS)), min_size=1, max_size=5).map(" ".join)

        @settings(max_examples=40)
        @given(st.lists(st.tuples(starts, runs), min_size=1, max_size=3))
        def check(row):
            line = "\t".join(start + run.upper() for start, run in row)
            found = scripted.unruly(kind).translate([line], "en")[0].split("\t")
            for (start, _), run in zip(row, found, strict=True):
                self.assertRegex(run, rf"^{re.escape(start)}'?\w(.*[\w'])?$")
                self.assertEqual(run, run.upper())

        check()

    @EACH_KIND
    def test_any_text_gives_one_line_without_internal_marks(self, kind):
        halves = [half for pair in PAIRS for half in pair]

        @settings(max_examples=80)
        @given(strategies.lines([*scripted.WORDS, *SPANS, *halves, "\ufdd2", "**", "_"]))
        def check(line):
            [found] = scripted.unruly(kind).translate([line], "en")
            self.assertLen(found.splitlines(), bool(normalise(line)))
            self.assertNotRegex(found, "[\ufdd0-\ufdef]")
            found = find_spans([Span(Kind.TEXT, line)], NO_GLOSSARY, hides_quotes=True)
            self.assertEqual(text_of(found), cleaned(line))

        check()

    @settings(max_examples=30)
    @given(st.lists(st.sampled_from("ae \u0301\u0316\u0323\u0344\u0f73\u0903"), max_size=12))
    def test_long_runs_of_combining_marks_get_the_usual_normal_form(self, characters):
        line = "x" + "".join(x * (1 if x in "ae " else 90) for x in characters) + "x" * 500
        self.assertEqual(visible(line), unicodedata.normalize("NFC", line))
