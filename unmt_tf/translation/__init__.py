"""The `Translator` behind validation and every command, with its back ends."""
