"""The flags of the commands that write to a path of the user's choice."""

from absl import flags


def define_output_flags(values: flags.FlagValues, help: str, default: str | None = None) -> None:
    """Defines `--output`, with the given help text and default, and `--overwrite`."""
    flags.DEFINE_string("output", default, help, values)
    text = "Replace --output even if you wrote or edited it. An input is never replaced."
    flags.DEFINE_boolean("overwrite", False, text, values)
