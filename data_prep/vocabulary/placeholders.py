"""Puts copied names, numbers and rare words back where the model wrote their placeholders."""

from collections import defaultdict, deque
from collections.abc import Sequence

from data_prep.tokenization.tokens import GLUE
from data_prep.vocabulary.symbols import is_placeholder


class Copy(str):
    """The text to write for one of a source's placeholders.

    Attributes:
        position: The placeholder's index in the source's ids, which tells equal texts apart.
        is_unchanged: Whether the text is the source's own, and not the lexicon's translation.
    """

    position: int
    is_unchanged: bool

    @classmethod
    def at(cls, position: int, source: str, translation: str) -> "Copy":
        """Returns the copy that translates the token `source` at that position."""
        copy = cls(translation)
        copy.position, copy.is_unchanged = position, translation == source
        return copy


def fill_placeholders(
    output: Sequence[str | int], source_ids: Sequence[int], copied: Sequence[str]
) -> list[str]:
    """Returns the output's tokens with each copied token exactly once, whatever the model wrote.

    A surplus placeholder is dropped. A token whose placeholder the model left out goes to the same
    relative position as in the source, but never after the closing punctuation unless it was last.

    Args:
        output: The decoded translation: tokens, and the ids of placeholders.
        source_ids: The ids that the model read.
        copied: The token to write for each placeholder in `source_ids`, in order.
    """
    if not copied:
        return [token for token in output if isinstance(token, str)]
    source_positions = [i for i, token_id in enumerate(source_ids) if is_placeholder(token_id)]
    # For each placeholder id, the indices in `copied` of the tokens that still need a place.
    waiting: dict[int, deque[int]] = defaultdict(deque)
    for number, source_position in enumerate(source_positions):
        waiting[source_ids[source_position]].append(number)

    # A position may be fractional, which puts a token between two others when all are sorted.
    output_position: dict[int, float] = {}  # by index in `copied`
    placed: list[tuple[float, str]] = []
    for position, token in enumerate(output):
        if isinstance(token, str):
            placed.append((position, token))
        elif waiting[token]:
            output_position[waiting[token].popleft()] = position

    last_word = max((index for index, token in placed if token.strip(GLUE).isalnum()), default=0)
    for number, source_position in enumerate(source_positions):
        if number in output_position:
            continue
        follows_copied_token = number > 0 and source_positions[number - 1] == source_position - 1
        if follows_copied_token:  # "Angela Merkel" stays together.
            output_position[number] = output_position[number - 1]
        elif source_position == len(source_ids) - 1:
            output_position[number] = len(output)
        else:
            relative = source_position * len(output) / len(source_ids) - 0.5
            output_position[number] = min(relative, last_word + 0.5)

    placed += [(output_position[number], token) for number, token in enumerate(copied)]
    return [token for _, token in sorted(placed, key=lambda item: item[0])]
