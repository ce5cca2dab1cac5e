"""Prints the config that `train` would use with the same flags, as a recipe file.

unmt-tf config --recipe xlm --size paper --set reg.weight=0.1 > mine.yaml
unmt-tf config --keys
"""

import msgspec
import yaml
from absl import flags

from unmt_tf.commands.options import define_config_flags, request_from
from unmt_tf.commands.shell import run_command
from unmt_tf.config.reference import reference
from unmt_tf.runs.plan import first_model


def _define(values: flags.FlagValues) -> None:
    define_config_flags(values)
    flags.DEFINE_boolean("keys", False, "Describe every key instead, in Markdown.", values)


def _show(values: flags.FlagValues) -> None:
    if values.keys:
        print(reference())
        return
    request = request_from(values)
    config = request.inheriting_config(first_model(request.config()))
    tree = msgspec.json.decode(msgspec.json.encode(config))
    print(yaml.safe_dump(tree, allow_unicode=True, sort_keys=False), end="")


if __name__ == "__main__":
    run_command(__doc__, _define, _show)
