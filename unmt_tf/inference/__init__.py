"""Search, and the one `Translator` behind validation and every command."""
