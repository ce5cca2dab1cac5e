"""`python -m unmt_tf.suggest`. Its flags are in `cli/suggest.py`."""

from unmt_tf import cli

if __name__ == "__main__":
    cli.run("suggest")
