"""Serves a page to try a model on, and LibreTranslate's API.

python -m unmt_tf.serve --model DIR
python -m unmt_tf.serve --model DIR --host 0.0.0.0 --api_key KEY --glossary terms.csv
"""

import os

from absl import flags

from data_prep.common.errors import UserError
from unmt_tf.api.serving import serve
from unmt_tf.cli.shared_flags import define_translation_flags
from unmt_tf.cli.translator_flags import define_translator_flags, translator_options

_KEY_VARIABLE = "UNMT_TF_API_KEY"


def define_flags(values: flags.FlagValues) -> None:
    define_translation_flags(values)
    del values.to  # Each request names its own.
    define_translator_flags(values)
    text = "The address to listen on. Default: 127.0.0.1, which only this machine reaches."
    flags.DEFINE_string("host", "127.0.0.1", text, values)
    flags.DEFINE_integer("port", 5000, "0 takes a free one. Default: 5000.", 0, 65535, values)
    text = f"A key that requests must give. Default: ${_KEY_VARIABLE}, or none."
    flags.DEFINE_string("api_key", None, text, values)


def run(values: flags.FlagValues) -> None:
    api_key = os.environ.get(_KEY_VARIABLE) if values.api_key is None else values.api_key
    if api_key == "" or not values.host:  # An unset shell variable must not open the server.
        raise UserError(
            f"--host, --api_key or ${_KEY_VARIABLE} is empty: fill it in, or leave it out"
        )
    serve(translator_options(values), values.host, values.port, api_key)
