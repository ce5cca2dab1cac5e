"""The `unmt-tf` command."""

from unmt_tf.cli import main

if __name__ == "__main__":
    main()
