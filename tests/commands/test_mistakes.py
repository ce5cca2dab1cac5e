"""What answers at once, without TensorFlow: help, mistakes, and scoring files."""

import json
import subprocess
from unittest import mock

import unmt_tf
from tests.support import shell
from tests.support.base import ROOT, TestCase, compose
from unmt_tf.cli import COMMANDS


class WithoutTensorFlowTest(TestCase):
    def setUp(self):
        super().setUp()
        self.file("tensorflow.py", "raise SystemExit('TensorFlow was imported')")
        self.file("three", "a b c d e\n" * 3)
        self.file("four", "a b c d f\n" * 4)
        self.enterContext(mock.patch.dict(shell.ENVIRONMENT, HOME=str(self.folder)))

    @TestCase.cases(
        reg=("train --reg bag", "autoencoder, bow, gan, naive, none"),
        key=("train --set train.step=5", "train.steps"),
        flag=("train --regg bow", "regg"),
        missing_file=("train --mono de=absent --mono en=four", "absent does not exist"),
        dev_counts=(
            "train --mono de=three --mono en=four --dev de=three --dev en=four",
            "four has 4 lines but three has 3",
        ),
        foreign_folder=("train --run .", "is not a run"),
        no_initial_model=("train --init absent", "absent does not exist"),
        vectors=("train --vectors de=absent --vectors en=four", "absent does not exist"),
        mirror=("prepare --corpus multi30k --mirror absent", "absent"),
        hyp_counts=("evaluate --hyp three --ref four", "four has 4 lines but three has 3"),
        hyp_at_home=("evaluate --hyp=~/three --ref four", "four has 4 lines but .*three has 3"),
        no_run=("evaluate", "no run"),
        no_model=("translate --model absent --to en", "absent does not exist"),
        overwrite=("translate --to en --input three --output ./three", "would be lost"),
        overwrite_at_home=("translate --to en --input=~/three --output=~/three", "would be lost"),
        no_weights=("train --recipe xlm --pretrained absent.pth", "absent.pth does not exist"),
        contradiction=("train --recipe random --set model.gate=true", "pre-trained vectors"),
        subcommand=("__main__ trian", "choose from train, translate"),
        report_on_nothing=("report --run absent", "absent is not a run"),
        report_over_text=("report --output three", "must name an .html file"),
        export_over_files=("export --output .", "new or empty folder"),
        no_input=("synthesize --to en --input absent --output out", "absent does not exist"),
        table=("reproduce --table 7", "choose from 1, 2, 3"),
        table_without_test=("reproduce --table 1 --mono de=three --mono en=four", "--test"),
        table_key=("reproduce --table 1 --set train.step=5", "train.steps"),
        no_year=("train --corpus wmt --pair ro-en --set data.years=[2017]", "no year of the ro"),
        no_dictionary=("lexicon --to en --dictionary absent", "absent does not exist"),
        overwrite_dictionary=("lexicon --dictionary three --output ./three", "is the dictionary"),
    )
    def test_a_mistake_gets_one_line_and_changes_nothing(self, case):
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        result = shell.run(*case[0].split(), cwd=self.folder)
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertRegex(result.stderr, rf"\Aerror: .*{case[1]}.*\n\Z")
        self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, before)

    def test_help_lists_the_recipes_and_each_subcommand_has_its_own(self):
        self.assertRegex(shell.run("__main__", cwd=self.folder).stdout, "(?s)mbart.*autoencoder")
        for name, (module, _) in COMMANDS.items():
            text = shell.run("__main__", name, "--help", cwd=self.folder).stdout
            self.assertRegex(text, rf"(?s)(unmt_tf.{module}|unmt-tf {name}).*\n  --\w+")

    def test_the_version_is_printed_alone_or_by_any_command(self):
        for command in (["__main__"], ["__main__", "translate"], ["train"]):
            result = shell.run(*command, "--version", cwd=self.folder)
            self.assertEqual((result.returncode, result.stderr), (0, ""))
            self.assertEqual(result.stdout, f"unmt_tf {unmt_tf.__version__}\n")

    def test_the_resolved_config_is_a_recipe_that_gives_itself(self):
        flags = ["--recipe=rwth-batch", "--corpus=wmt", "--reg=gan", "--set=reg.weight=[[0, 1]]"]
        path = self.file(
            "mine.yaml", shell.run("__main__", "config", *flags, cwd=self.folder).stdout
        )
        values = {"data.corpus": "wmt", "reg.weight": [[0, 1]]}
        self.assertEqual(compose(str(path)), compose("rwth-batch", "paper", "gan", values))

    def test_small_batches_on_a_wide_model_get_a_warning(self):
        warning = "warning: .*train.accumulation"
        self.assertRegex(
            shell.run("train", "--set=model.width=512", cwd=self.folder).stderr, warning
        )
        flags = ["--set=model.width=1024", "--set=back_translation.batch_sentences=4"]
        stderr = shell.run("train", "--size=paper", *flags, cwd=self.folder).stderr
        self.assertRegex(stderr, "warning: .*batch_sentences.*train.accumulation")
        self.assertNotRegex(shell.run("train", "--size=paper", cwd=self.folder).stderr, warning)

    def test_files_are_scored_by_name(self):
        self.file("same", "a b c d f\r\n" * 4)
        self.file("other", "a b c d e\n" * 4)
        flags = ["--hyp=same", "--hyp=other", "--ref=four"]
        scores = json.loads(shell.run("evaluate", *flags, "--json", cwd=self.folder).stdout)
        self.assertAllClose([scores["same"]["bleu"], scores["other"]["ter"]], [100, 20])
        self.assertCountEqual(scores["other"]["p_values"], ["bleu", "chrf", "ter"])
        self.assertRegex(shell.run("evaluate", *flags, cwd=self.folder).stdout, "same +100.00")

    def test_prepare_fills_the_cache(self):
        flags = [*shell.toy_flags(sets=["dev", "mono"]), "--set=data.cache=here"]
        folder = shell.run("prepare", *flags, cwd=self.folder).stdout.strip()
        self.assertTrue((self.folder / folder / "pipeline.json").is_file())

    def test_make_passes_its_variables_on(self):
        make = ["make", "-n", "train", "PAIR=fr-en", "REG=gan", "RUN=it's here", "ARGS=--seed 3"]
        printed = subprocess.run(make, cwd=ROOT, capture_output=True, text=True).stdout
        self.assertRegex(printed, r"(?s)--pair 'fr-en' --reg 'gan'.*'it'\\''s here'.*--seed 3")
