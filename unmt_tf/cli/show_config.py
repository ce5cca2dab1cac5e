"""Prints the config that `train` would use with the same flags, as a recipe file.

unmt-tf config --recipe xlm --size paper --set reg.weight=0.1 > mine.yaml
unmt-tf config --keys
"""

import yaml
from absl import flags

from unmt_tf.api.planning import make_plan
from unmt_tf.cli.shared_flags import define_config_flags, request_from
from unmt_tf.config.keys import to_json
from unmt_tf.config.reference import page_of_keys


def define_flags(values: flags.FlagValues) -> None:
    define_config_flags(values)
    flags.DEFINE_boolean("keys", False, "Describe every key instead, in Markdown.", values)


def run(values: flags.FlagValues) -> None:
    if values.keys:
        print(page_of_keys())
        return
    plan = make_plan(request_from(values))
    print(f"# The recipe {plan.recipe} at the {plan.request.resolved_size} size.")
    print(yaml.safe_dump(to_json(plan.config), allow_unicode=True, sort_keys=False), end="")
