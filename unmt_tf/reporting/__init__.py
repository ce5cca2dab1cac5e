"""Pages and tables for people: scores, the config keys, and the HTML report on runs."""
