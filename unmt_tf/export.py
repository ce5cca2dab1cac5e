"""`python -m unmt_tf.export`. Its flags are in `cli/export.py`."""

from unmt_tf import cli

if __name__ == "__main__":
    cli.run("export")
