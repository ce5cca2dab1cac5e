"""The whole loop: a translator through a relative, a sheet to correct, and learning from it."""

import csv
import json

import numpy as np
import pytest

from tests.support import relatives, shell, toy
from tests.support.base import TestCase
from unmt_tf.api.planning import make_plan
from unmt_tf.api.preparation import prepare_data
from unmt_tf.config.request import Request
from unmt_tf.translation.translator import Translator

# The big language "ee" has an unrelated word for each word of the relative "cc".
_SHUFFLED = np.random.default_rng(0).permutation(relatives.WORDS).tolist()
BIG = dict(zip(relatives.WORDS, (w.translate(relatives.CYRILLIC) for w in _SHUFFLED), strict=True))


def big(sentence):
    return relatives.line_of([BIG.get(word, word) for word in sentence])


def small(sentence):
    return relatives.line_of(relatives.translate(sentence))


class ViaCase(TestCase):
    def write(self, name, lines):
        return self.file(name, "".join(f"{line}\n" for line in lines))

    def sheet(self, labels=("cc", "ee"), count=3000):
        rows = (f"{relatives.line_of(s)},{big(s)}" for s in relatives.invent_sentences(1)[:count])
        return self.write("pairs.csv", [",".join(labels), *rows])


class RequestTest(ViaCase):
    def request(self, **changes):
        values = {"pair": "dd-ee", "data.via": "cc", "data.mono": relatives.files("mono")[1:]}
        values |= {"data.parallel": [str(self.sheet(count=50))], "data.cache": str(self.folder)}
        return Request(values=values | {key.replace("__", "."): v for key, v in changes.items()})

    @TestCase.cases(
        no_pairs=({"data__parallel": []}, "--parallel"),
        not_a_third_language=({"data__via": "ee"}, "third language"),
        no_small_text=({"data__mono": []}, "--mono"),
    )
    def test_a_mistake_is_named(self, case):
        with self.assertRefused(case[1]):
            prepare_data(make_plan(self.request(**case[0])).config)

    def test_a_language_that_is_no_relative_is_refused(self):
        with self.assertRefused("close relative"):
            prepare_data(
                make_plan(self.request(data__mono=[f"dd={toy.folder() / 'mono.bb'}"])).config
            )

    def test_a_sheet_that_is_not_filled_in_is_refused(self):
        empty = self.write("empty.csv", ["cc,ee,draft", "Lesa.,,Леса."])
        with self.assertRefused(empty, "fill in"):
            prepare_data(make_plan(self.request(data__parallel=[str(empty)])).config)


@pytest.mark.slow
class LoopTest(ViaCase):
    def succeed(self, name, *flags):
        result = shell.run(name, *flags, cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def scores(self, model, *flags):
        return json.loads(self.succeed("evaluate", f"--model={model}", "--json", *flags).stdout)

    def test_a_model_learns_through_the_relative_and_then_from_a_corrected_sheet(self):
        test = relatives.invent_sentences(3, count=100)
        tests = [
            f"--test={label}={self.write(f'test.{label}', map(say, test))}"
            for label, say in (("dd", small), ("ee", big))
        ]
        settings = toy.settings() | {"text.vocabulary_size": 1500, "lexicon.size": 100}
        settings |= {"train.steps": 600, "parallel.batch_tokens": 400}
        flags = ["--pair=dd-ee", "--via=cc", f"--parallel={self.sheet()}", "--reg=none", *tests]
        flags += [f"--mono={relatives.files('mono')[1]}", "--recipe=parallel", "--run=via"]
        flags += [f"--set={key}={value}" for key, value in settings.items()]
        self.assertIn("related language cc", self.succeed("train", *flags).stdout)
        self.assertIn("already taken", self.succeed("train", *flags).stderr)
        self.succeed("export", "--model=via", "--output=fast")
        before = self.scores("fast", *tests)
        for direction in ("dd-ee", "ee-dd"):
            self.assertGreater(before[direction]["bleu"], 60)

        new_word, translation = "жужжалка", "quoxalon"
        text = relatives.invent_sentences(4, count=200)
        for sentence in text[::10]:
            sentence[2] = new_word
        source = self.write("text.ee", map(big, text))
        flags = ["--model=fast", "--to=dd", f"--input={source}", "--output=sheet.csv"]
        self.succeed("suggest", *flags, "--sentences=40")
        with open(self.folder / "sheet.csv", encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file)
        self.assertEqual((header, len(rows)), (["ee", "dd", "draft"], 40))
        self.assertIn(new_word, rows[0][0])
        truth = {big(s): small(s).replace(new_word, translation) for s in text}
        filled = (
            f"{line},{truth[line] * (n < 30)},{draft}" for n, (line, _, draft) in enumerate(rows)
        )
        self.write("sheet.csv", [",".join(header), *filled])

        flags = ["--init=via", "--parallel=sheet.csv", f"--set=data.cache={self.folder / 'new'}"]
        self.assertIn("30 parallel sentences", self.succeed("train", *flags, "--run=next").stdout)
        after = json.loads((self.folder / "next" / "result.json").read_text("utf-8"))["scores"]
        for direction in ("dd-ee", "ee-dd"):
            self.assertGreater(after[direction]["bleu"], before[direction]["bleu"] - 1)
        lines = [big([*s[:4], new_word, *s[5:]]) for s in test[:20]]
        outputs = Translator.load(self.folder / "next").translate(lines, "dd")
        self.assertGreaterEqual(sum(translation[:-2] in output for output in outputs), 18)

        words = self.write("words.csv", ["ee,dd", f"{BIG[relatives.WORDS[200]]},xylophon"])
        self.succeed("train", "--init=next", f"--dictionary={words}", *flags[2:], "--run=third")
        line = self.write("line.ee", [big([*test[0][:3], relatives.WORDS[200], "."])])
        marked = self.succeed("translate", "--to=dd", f"--input={line}", "--mark").stdout
        self.assertIn("xylopho", marked)
