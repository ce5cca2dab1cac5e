"""`python -m unmt_tf.synthesize`. Its flags are in `cli/synthesize.py`."""

from unmt_tf import cli

if __name__ == "__main__":
    cli.run("synthesize")
