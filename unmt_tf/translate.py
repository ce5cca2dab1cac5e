"""`python -m unmt_tf.translate`. Its flags are in `cli/translate.py`."""

from unmt_tf import cli

if __name__ == "__main__":
    cli.run("translate")
