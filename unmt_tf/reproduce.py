"""`python -m unmt_tf.reproduce`. Its flags are in `cli/reproduce.py`."""

from unmt_tf import cli

if __name__ == "__main__":
    cli.run("reproduce")
