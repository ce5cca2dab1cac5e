"""A trained model in forms that run without this package, and corpora made with it."""
