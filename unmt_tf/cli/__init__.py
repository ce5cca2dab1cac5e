"""The commands: flags and printing. Each has a module here, which calls `unmt_tf.api`."""

import importlib
import os
import sys
from types import ModuleType
from typing import NamedTuple

from data_prep.common.cores import thread_settings
from unmt_tf.cli.shell import VERSION, run_command
from unmt_tf.config.files import choices
from unmt_tf.config.request import AUTO, SIZES


class Command(NamedTuple):
    module: str  # Its name in this package, and also in `python -m unmt_tf.MODULE`.
    summary: str


COMMANDS = {
    "train": Command("train", "Train a translator on monolingual text, or resume"),
    "translate": Command("translate", "Translate text, HTML, Markdown, subtitles or a PO file"),
    "serve": Command("serve", "Serve a page to try a model on, and LibreTranslate's API"),
    "evaluate": Command("evaluate", "Score a model, or files of translations"),
    "report": Command("report", "Write one HTML page about a run, or several side by side"),
    "export": Command("export", "Write a model for CTranslate2, or as a SavedModel"),
    "suggest": Command("suggest", "Pick the sentences whose translation would teach the most"),
    "synthesize": Command("synthesize", "Translate a large file into a scored parallel corpus"),
    "lexicon": Command("lexicon", "Write a model's lexicon, or score it against a dictionary"),
    "align": Command("align", "Align the words of your sentence pairs by Algorithm 1"),
    "reproduce": Command("reproduce", "Run a table of either paper over seeds, and write it"),
    "check": Command("check", "Say what to expect of your texts, before any training"),
    "prepare": Command("prepare", "Prepare the data without training"),
    "clean": Command("clean", "Show what the cache and the runs hold, and free some space"),
    "config": Command(
        "show_config", "Print the config that train would use, or describe every key"
    ),
}
_HELP = """\
unmt-tf COMMAND [FLAGS]: a translator from monolingual text. Each command has its own --help.

{commands}

Recipes: {recipes}
Regularizers: {regularizers}
Sizes: {sizes}

  unmt-tf train --pair de-en --reg bow
  unmt-tf train --pair nl-en --mono nl=dutch.txt --mono en=english.txt
  echo "Es werde Licht!" | unmt-tf translate --to en
  unmt-tf config --recipe xlm --size paper
  unmt-tf --version"""


def command_module(name: str) -> ModuleType:
    """Returns a command's module, which has `define_flags`, `run`, and its usage as docstring."""
    return importlib.import_module(f"unmt_tf.cli.{COMMANDS[name].module}")


def run(name: str) -> None:
    """Runs a command with the flags in `sys.argv`."""
    os.environ.update(thread_settings())  # The command's module imports NumPy.
    module = command_module(name)
    run_command(module.__doc__, module.define_flags, module.run)


def main() -> None:
    """Runs `unmt-tf COMMAND [FLAGS]`."""
    name = sys.argv.pop(1) if len(sys.argv) > 1 else "--help"
    if name in COMMANDS:
        run(name)
    elif name == "--version":
        print(VERSION)
    elif name in ("-h", "--help", "help"):
        print(_help())
    else:
        sys.exit(f"error: unknown command {name!r}: choose from {', '.join(COMMANDS)}")


def _help() -> str:
    return _HELP.format(
        commands="\n".join(f"  {name:<12}{command.summary}" for name, command in COMMANDS.items()),
        recipes=", ".join([AUTO, *choices("recipe")]),
        regularizers=", ".join(choices("reg")),
        sizes=", ".join(SIZES),
    )
