"""`python -m unmt_tf.train`. Its flags are in `cli/train.py`."""

from unmt_tf import cli

if __name__ == "__main__":
    cli.run("train")
