"""`python -m unmt_tf.prepare`. Its flags are in `cli/prepare.py`."""

from unmt_tf import cli

if __name__ == "__main__":
    cli.run("prepare")
