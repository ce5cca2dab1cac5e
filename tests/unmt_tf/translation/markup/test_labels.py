"""Labels are translated apart, and a document's pairs come back around the matching words."""

from hypothesis import given, settings
from hypothesis import strategies as st

from data_prep.common.direction import Direction
from tests.support import scripted
from tests.support.base import TestCase
from unmt_tf.translation.markup.spans import Kind, Span, text_of

EACH_KIND = TestCase.cases(**{kind: kind for kind in scripted.KINDS})


def reverses(kind="plain"):
    return scripted.faithful(kind, lambda words: words[::-1])


def run(*content, name="run"):
    """Returns a document's pair of spans around the content, which is strings and other runs."""
    spans = [[Span(Kind.TEXT, part)] if isinstance(part, str) else part for part in content]
    inside = [span for part in spans for span in part]
    return [Span(Kind.OPEN, "<", name, True), *inside, Span(Kind.CLOSE, ">", name, True)]


def translated(translator, passage):
    return translator.translate_passages([passage], Direction.into(1))[0].spans


def tree(spans):
    """Returns the names of the document's pairs as nested, sorted lists."""
    stack = [[""]]
    for span in spans:
        if span.is_markup and span.kind is Kind.OPEN:
            stack.append([span.name])
        elif span.is_markup:
            name, *inner = stack.pop()
            assert (span.kind, span.name) == (Kind.CLOSE, name)
            stack[-1].append([name, *sorted(inner)])
    [(_, *top_level)] = stack
    return sorted(top_level)


class LabelsTest(TestCase):
    def check(self, translator, examples):
        found = translator.translate(list(examples), "en")
        self.assertEqual(dict(zip(examples, found, strict=True)), examples)

    @EACH_KIND
    def test_neighbouring_labels_stay_in_their_places(self, kind):
        examples = {
            "<a>Haus</a> <a>Brot</a>": "<a>House</a> <a>Bread</a>",
            "<b><a>haus</a>, <a>brot</a></b>": "<b><a>house</a>, <a>bread</a></b>",
            "Datei: [Haus](/a) [Brot](/b)": "File: [House](/a) [Bread](/b)",
            "© Stein <a>Haus</a> <a>Brot</a>": "Stone © <a>House</a> <a>Bread</a>",
            "<span>Haus</span> <span>Brot</span>": "<span>House</span> <span>Bread</span>",
            "<i>haus</i><i>brot</i>": "<i>house</i><i>bread</i>",
            "<a>Haus<span>3</span></a>": "<a>House<span>3</span></a>",
            "Haus | Brot · Stein": "House | Bread · Stone",
            "Haus > Brot - Stein": "House > Bread - Stone",
            "**Stein:** Brot": "**Stone:** Bread",
        }
        self.check(reverses(kind), examples)

    def test_links_and_formatting_in_a_sentence_are_translated_with_it(self):
        examples = {
            "Er sah <a>Haus</a> <a>Brot</a>.": "<a>Bread</a> <a>house</a> saw he.",
            "<a>König</a> <a>Stein</a> ging": "Went <a>stone</a> <a>king</a>",
            "<b>Der König</b> <i>ging</i>": "<i>Went</i> <b>king the</b>",
            "<b>K</b>önig sah Br<i>o</i>t.": "<i>Bread</i> saw <b>king</b>.",
        }
        self.check(reverses(), examples)

    def test_numbering_a_tab_or_a_change_of_formatting_cuts_no_sentence(self):
        passage = run("1. Der ") + run("Köni", name="bold") + run("g sah Brot.\tGut")
        translator = scripted.faithful()
        found = text_of(translated(translator, passage))
        self.assertEqual(found, "<1. The> <king> <saw bread.\tGood>")
        self.assertEqual(list(map(len, translator.backend.batches[0])), [5, 1])

    @EACH_KIND
    def test_nested_runs_come_back_balanced_whatever_the_model_writes(self, kind):
        parts = ["Der ", "König", " sah ", "Brot. ", "Kö", "\t", "%s", " | ", "„", "“", "(", "1. "]
        names = st.sampled_from(["bold", "italic", "link"])

        def runs(inner):
            content = st.lists(inner, max_size=5)
            return st.builds(lambda parts, name: run(*parts, name=name), content, names)

        @settings(max_examples=100)
        @given(runs(st.recursive(st.sampled_from(parts), runs, max_leaves=15)))
        def check(passage):
            found = translated(scripted.unruly(kind), passage)
            self.assertEqual(tree(found), tree(passage))
            for kept in ("%s", "\t", "|"):
                self.assertEqual(text_of(found).count(kept), text_of(passage).count(kept))

        check()
