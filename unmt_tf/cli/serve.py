"""Serves a model with LibreTranslate's API, and with a web page for trying it.

python -m unmt_tf.serve --model DIR
python -m unmt_tf.serve --model DIR --host 0.0.0.0 --glossary terms.csv
python -m unmt_tf.serve --model DIR --memory corrections.csv
python -m unmt_tf.serve --model DIR --allowed_hosts translate.example.org
"""

import os

from absl import flags

from data_prep.common.errors import UserError
from unmt_tf.api.serving import API_KEY_VARIABLE, serve
from unmt_tf.cli.shared_flags import define_translation_flags
from unmt_tf.cli.translator_flags import define_translator_flags, translator_options


def define_flags(values: flags.FlagValues) -> None:
    """Defines the flags of the `serve` command in `values`."""
    define_translation_flags(values)
    del values.to  # Each request names its own target language.
    define_translator_flags(values)
    values["memory"].help += " It lets users save corrections. A .csv file need not exist yet."
    text = (
        "The address to listen on. If other machines can reach it, requests need an API key. "
        "Default: 127.0.0.1, which only this machine can reach."
    )
    flags.DEFINE_string("host", "127.0.0.1", text, values)
    text = "The port to listen on, or 0 for any free one. Default: 5000."
    flags.DEFINE_integer("port", 5000, text, 0, 65535, values)
    text = (
        f"The key that requests must give. Prefer to set ${API_KEY_VARIABLE}, which other users "
        "cannot see in the process list. Default: that variable, or else a random key that is "
        "printed if --host needs one."
    )
    flags.DEFINE_string("api_key", None, text, values)
    text = (
        "The domain names by which clients reach the server, separated by commas, such as a "
        "reverse proxy's translate.example.org. Default: only this machine's own name or address."
    )
    flags.DEFINE_list("allowed_hosts", [], text, values)
    text = (
        "The web sites whose scripts may call the API (CORS), separated by commas, such as "
        "https://www.example.org, or * for all. Default: only the server's own page."
    )
    flags.DEFINE_list("allowed_origins", [], text, values)


def run(values: flags.FlagValues) -> None:
    """Runs the server with the parsed flags until it is stopped."""
    api_key = os.environ.get(API_KEY_VARIABLE) if values.api_key is None else values.api_key
    # An unset shell variable must not open the server by accident.
    if api_key == "":
        raise UserError(f"--api_key or ${API_KEY_VARIABLE} is empty: fill it in, or leave it out")
    if not values.host:
        raise UserError("--host is empty: fill it in, or leave it out")
    serve(
        translator_options(values),
        values.host,
        values.port,
        api_key,
        values.allowed_hosts,
        values.allowed_origins,
    )
