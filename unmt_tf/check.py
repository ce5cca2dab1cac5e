"""`python -m unmt_tf.check`. Its flags are in `cli/check.py`."""

from unmt_tf import cli

if __name__ == "__main__":
    cli.run("check")
