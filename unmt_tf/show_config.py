"""`python -m unmt_tf.show_config`. Its flags are in `cli/show_config.py`."""

from unmt_tf import cli

if __name__ == "__main__":
    cli.run("config")
