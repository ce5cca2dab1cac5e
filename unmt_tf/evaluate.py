"""`python -m unmt_tf.evaluate`. Its flags are in `cli/evaluate.py`."""

from unmt_tf import cli

if __name__ == "__main__":
    cli.run("evaluate")
