"""`python -m unmt_tf.serve`. Its flags are in `cli/serve.py`."""

from unmt_tf import cli

if __name__ == "__main__":
    cli.run("serve")
