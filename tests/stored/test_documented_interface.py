"""A program that uses every function, flag and config key of the first release's manual.

It uses public names alone. Adapt it only by the upgrade steps that CHANGELOG.md gives.
"""

import json
import re

import pytest
import yaml

from tests.support import public_weights, shell, toy
from tests.support.releases import INTERFACE, ReleaseCase, upgraded

DEFAULTS, CHOICES = upgraded(INTERFACE["defaults"]), upgraded(INTERFACE["choices"])

# Values that differ from the defaults and go together, for the keys that need a particular one.
VALUES = {
    "pair": "aa-bb",
    "data.corpus": "multi30k",
    "data.mirror": "copy",
    **{f"data.{key}": ["aa=a", "bb=b"] for key in ("mono", "dev", "test", "vectors")},
    "data.years": [2016],
    "data.dev_set": "wmt15",
    "data.test_set": "wmt17",
    "data.encoding": "latin-1",
    "data.cache": "elsewhere",
    "model.width": 80,
    "model.embedding_init": "monolingual",
    "reg.name": "naive",
    "train.epochs": 3,
}
# Each starts the embeddings, as `data.vectors` does, so `test_every_flag` sets them one by one.
STARTS = ("data.pretrained", "train.init")

PROGRAM = """
import keras, tensorflow as tf
from unmt_tf import api
from unmt_tf.api import Loss, Pair, Regularizer, Translator, UserError


class Mine(Regularizer):
    def __init__(self, width):
        super().__init__()
        self.judge = keras.layers.Dense(1)
        self.judge.build((None, width))

    @property
    def adversary_variables(self):
        return self.judge.trainable_variables

    def call(self, pair):
        assert isinstance(pair, Pair) and pair.direction in (0, 1)
        assert pair.real.ids.shape == pair.real.mask.shape == pair.real_columns.shape
        assert pair.synthetic.ids.shape == pair.synthetic.embeddings.shape[:2]
        mean = tf.reduce_mean(pair.synthetic.embeddings * pair.synthetic.mask[..., None], 1)
        logits = tf.gather(pair.voc.logits(mean), pair.real_columns[:, 0], batch_dims=1)
        judged = tf.square(self.judge(pair.real.embeddings))[..., 0]
        return {
            ("first", "second")[pair.direction]: Loss.over(tf.nn.softplus(-logits), pair.mask),
            "judge": Loss.over(values=judged, mask=pair.real.mask, adversary=True),
        }


api.register_regularizer(name="mine", make=Mine)
test = {"aa": "test.aa", "bb": "test.bb"}
run = api.train(
    pair="aa-bb",
    reg="mine",
    recipe="short_quick.yaml",
    size="small",
    corpus=None,
    mono={"aa": ["mono.aa"], "bb": "mono.bb"},
    dev=test,
    test=test,
    run="mine",
    settings={"train.steps": 2, "model.layers": 1, "text.vocabulary_size": 100},
)
print(run.name, sorted(api.evaluate()))
print(sorted(api.evaluate(model="muon", test=test)["aa-bb"]))
translator = Translator.load(folder="muon")
source = open("test.aa", encoding="utf-8").readline()
print(translator.languages, translator.translate(lines=[source], to="bb", beam=1)[0])
print(Translator.load(run / "last").languages)
try:
    api.train("de-en", corpus="nothing")
except UserError as error:
    print(error)
"""


def flattened(tree, prefix=""):
    flat = {}
    for key, value in tree.items():
        is_section = isinstance(value, dict)
        flat |= flattened(value, f"{prefix}{key}.") if is_section else {prefix + key: value}
    return flat


def other_value(key, default):
    if key in VALUES:
        return VALUES[key]
    if key in CHOICES:
        return CHOICES[key][-1]
    if isinstance(default, bool):
        return not default
    if isinstance(default, int) and not key.startswith("back_translation.noise"):
        return default + 1
    return default / 2 + 0.125


class ConfigKeysTest(ReleaseCase):
    def config(self, *flags):
        return flattened(yaml.safe_load(self.succeed("show_config", *flags).stdout))

    def assertHolds(self, config, expected):
        self.assertEqual({key: config[key] for key in expected}, expected)

    def test_every_key_keeps_its_default(self):
        config = self.config("--recipe", self.file("mine.yaml", "seed: 1"))
        self.assertHolds(config, DEFAULTS)

    def test_every_key_is_set_by_a_flag_and_by_a_recipe(self):
        defaults = {k: v for k, v in DEFAULTS.items() if k not in STARTS}
        values = {key: other_value(key, default) for key, default in defaults.items()}
        self.assertEmpty([key for key in values if values[key] == defaults[key]])
        flags = [f"--set={key}={value}" for key, value in values.items()]
        self.assertHolds(self.config(*flags), values)
        recipe = self.file("mine.yaml", yaml.safe_dump(values))
        self.assertHolds(self.config("--recipe", recipe), values)

    def test_every_choice_is_taken(self):
        for turn in range(4):
            values = {key: names[turn % len(names)] for key, names in CHOICES.items()}
            flags = [f"--set={key}={value}" for key, value in values.items()]
            self.assertHolds(self.config("--set=train.epochs=2", *flags), values)

    def test_every_recipe_regularizer_and_table_is_offered(self):
        for command, flag in (("train", "recipe"), ("train", "reg"), ("reproduce", "table")):
            offered = shell.run(command, f"--{flag}=absent", cwd=self.folder).stderr
            self.assertContainsSubset(INTERFACE[f"{flag}s"], re.findall(r"[\w-]+", offered))


@pytest.mark.slow
class ProgramTest(ReleaseCase):
    def setUp(self):
        super().setUp()
        self.unpack("0_1")

    def test_every_function_and_argument(self):
        run, scores, translation, languages, error = shell.python(
            PROGRAM, self.folder, without=()
        ).splitlines()
        self.assertEqual(run, "mine ['aa-bb', 'bb-aa']")
        keys = "bleu chrf ter bleu_tok bleu_tok_lc signatures word_by_word chosen_by caveats"
        self.assertContainsSubset(keys.split(), re.findall(r"\w+", scores))
        self.assertEqual(translation, f"['aa', 'bb'] {self.lines('muon.greedy.bb')[0]}")
        self.assertEqual(languages, "['aa', 'bb']")
        self.assertIn("unknown corpus", error)
        metrics = (self.folder / "mine" / "metrics.jsonl").read_text()
        self.assertRegex(metrics, "loss/second/aa-bb.*loss/judge/aa-bb|loss/judge.*loss/second")

    def command(self, line, error=None):
        """As `python -m unmt_tf.MODULE`. Notes the flags that it used."""
        name, *flags = line.split()
        self.used.setdefault(name, set()).update(re.findall(r"--(\w+)", line))
        if error is None:
            return self.succeed(INTERFACE["modules"][name], *flags).stdout
        result = shell.run(INTERFACE["modules"][name], *flags, cwd=self.folder)
        return self.assertRegex(result.stderr, f"^error: .*{error}")

    def test_every_flag(self):
        self.used = {}
        public_weights.write_hugging_face(self.folder / "xlm")
        words = zip(*(toy.dictionary(language).values() for language in toy.LANGUAGES), strict=True)
        self.file("dictionary", "\n".join(map(" ".join, words)))
        encoding = "--encoding utf-8 --encoding_errors replace"
        test = "--test aa=test.aa --test bb=test.bb"
        text = f"--pair aa-bb --mono aa=mono.aa --mono bb=mono.bb {test} {encoding}"
        text += " --dev aa=test.aa --dev bb=test.bb --size small --set train.steps=1"
        run = f"{text} --recipe muon.yaml --reg naive --seed 2"

        self.assertIn("aa-bb", self.command(f"train {run} --init muon --run new"))
        prepared = self.command(f"prepare {run}").strip()
        self.assertIn("init: muon", self.command(f"config {run} --init muon"))
        self.assertIn("width: 16", self.command(f"config {text} --recipe xlm --pretrained xlm"))
        self.assertIn("mirror: here", self.command("config --corpus multi30k --mirror here"))
        self.assertIn("aa=a.vec", self.command("config --vectors aa=a.vec --vectors bb=b.vec"))
        self.assertIn("`train.steps`", self.command("config --keys"))
        for name in ("train", "prepare"):
            self.command(f"{name} {text} --vectors aa=a.vec --vectors bb=b.vec", error="a.vec")
            self.command(f"{name} {text} --pretrained absent.pth", error="absent.pth")
            self.command(f"{name} {text} --init absent", error="absent")
        for name in ("train", "prepare", "reproduce --table 1"):
            self.command(f"{name} --corpus multi30k --mirror absent", error="--mirror absent")

        model = f"--model muon --to bb {encoding}"
        self.command(f"translate {model} --beam 1 --input test.aa --output greedy")
        self.assertEqual(self.lines("greedy"), self.lines("muon.greedy.bb"))
        scores = json.loads(self.command(f"evaluate --model muon {test} {encoding} --json"))
        by_file = json.loads(
            self.command("evaluate --hyp muon.translation.bb --ref test.bb --json")
        )
        self.assertEqual(by_file["muon.translation.bb"]["bleu"], scores["aa-bb"]["bleu"])

        scoring = "--dictionary dictionary --json"
        found = json.loads(self.command(f"lexicon {model} --initial {scoring} --output words"))
        self.assertGreater(found["precision_at_1"], 0.5)
        self.assertRegex(self.lines("words")[0], ".\t.")
        found = json.loads(self.command(f"lexicon --model {prepared} --to bb {scoring}"))
        self.assertGreater(found["precision_at_1"], 0.5)

        filters = "--min_likelihood -9 --min_round_trip 1"
        self.command(f"synthesize {model} --beam 1 {filters} --input test.aa --output pairs")
        self.assertEqual(self.lines("pairs/corpus.bb"), self.lines("muon.greedy.bb"))
        self.command("export --model muon --format ctranslate2 --quantization int8 --output int8")
        self.assertTrue((self.folder / "int8" / "to_bb" / "model.bin").is_file())
        self.command("report --run muon --run rwth_gate --output both.html")
        self.assertIn("rwth_gate", (self.folder / "both.html").read_text("utf-8"))
        jobs = self.command(f"reproduce --table table.yaml --seeds 2 --list --output out {text}")
        self.assertEqual(jobs.count("-m unmt_tf.train"), 2)

        for name, flags in INTERFACE["flags"].items():
            renamed = ["initial" if flag == "start" else flag for flag in flags]
            self.assertCountEqual(self.used[name], renamed, name)
            self.assertIn(f"--{flags[0]}", self.succeed("__main__", name, "--help").stdout)
