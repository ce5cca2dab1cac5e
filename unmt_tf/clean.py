"""`python -m unmt_tf.clean`. Its flags are in `cli/clean.py`."""

from unmt_tf import cli

if __name__ == "__main__":
    cli.run("clean")
