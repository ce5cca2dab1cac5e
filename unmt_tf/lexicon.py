"""`python -m unmt_tf.lexicon`. Its flags are in `cli/lexicon.py`."""

from unmt_tf import cli

if __name__ == "__main__":
    cli.run("lexicon")
