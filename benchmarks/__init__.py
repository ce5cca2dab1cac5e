"""The speed and memory benchmarks that `make bench` runs. The manual gives their results."""
