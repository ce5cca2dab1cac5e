"""`python -m unmt_tf.report`. Its flags are in `cli/report.py`."""

from unmt_tf import cli

if __name__ == "__main__":
    cli.run("report")
