"""The `unmt-tf` command. Each subcommand is also a module to run with `python -m`."""

import runpy
import sys

from unmt_tf.config.compose import SIZES, choices

# Each one's module, and what it does.
COMMANDS = {
    "train": ("train", "Train a translator on monolingual text, or resume"),
    "translate": ("translate", "Translate raw text"),
    "evaluate": ("evaluate", "Score a model, or files of translations"),
    "report": ("report", "Write one HTML page about a run, or several side by side"),
    "export": ("export", "Write a model as a SavedModel or for CTranslate2"),
    "synthesize": ("synthesize", "Translate a large file into a scored parallel corpus"),
    "lexicon": ("lexicon", "Write a model's lexicon, or score it against a dictionary"),
    "reproduce": ("reproduce", "Run a table of either paper over seeds, and write it"),
    "prepare": ("prepare", "Run the data stages alone"),
    "config": ("show_config", "Print the config that train would use, or describe every key"),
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
  unmt-tf config --recipe xlm --size paper"""


def main() -> None:
    name = sys.argv.pop(1) if len(sys.argv) > 1 else "--help"
    if name in COMMANDS:
        runpy.run_module(f"unmt_tf.{COMMANDS[name][0]}", run_name="__main__")
    elif name in ("-h", "--help", "help"):
        print(
            _HELP.format(
                commands="\n".join(f"  {each:<12}{text}" for each, (_, text) in COMMANDS.items()),
                recipes=", ".join(choices("recipe")),
                regularizers=", ".join(choices("reg")),
                sizes=", ".join(SIZES),
            )
        )
    else:
        sys.exit(f"error: unknown command {name!r}: choose from {', '.join(COMMANDS)}")


if __name__ == "__main__":
    main()
