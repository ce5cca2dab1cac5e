"""What preparation tells the user."""

from dataclasses import dataclass, field

UNRELIABLE = "the initial lexicon is unreliable"  # how such a caveat begins


@dataclass
class Notices:
    """Kept with a stage, and shown to every run that uses it."""

    choices: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)  # These also stay with the model.


def note_if_shrunk(chosen: int, asked: int) -> str:
    return f" (the text is too small for {asked:,})" if chosen < asked else ""
