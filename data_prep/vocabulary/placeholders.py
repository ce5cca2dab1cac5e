"""Copying through: putting names, numbers and rare words back where their placeholders are."""

from collections import defaultdict, deque
from collections.abc import Sequence

from data_prep.tokenization.tokens import GLUE
from data_prep.vocabulary.symbols import is_placeholder


def fill_placeholders(
    output: Sequence[str | int], source_ids: Sequence[int], copied: Sequence[str]
) -> list[str]:
    """The output's tokens, with each of `copied` exactly once, whatever the model wrote.

    `output` holds tokens, and the ids of placeholders. A placeholder with nothing left to hold is
    dropped. A token whose placeholder is missing goes to its relative position in the source,
    though never after the closing punctuation unless it was last.
    """
    source_positions = [i for i, token_id in enumerate(source_ids) if is_placeholder(token_id)]
    waiting: dict[int, deque[int]] = defaultdict(deque)  # indices of `copied`, by placeholder
    for number, source_position in enumerate(source_positions):
        waiting[source_ids[source_position]].append(number)

    output_position: dict[int, float] = {}  # by index of `copied`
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
        if number > 0 and source_positions[number - 1] == source_position - 1:
            output_position[number] = output_position[number - 1]  # "Angela Merkel" stays whole.
        elif source_position == len(source_ids) - 1:
            output_position[number] = len(output)
        else:
            relative = source_position * len(output) / len(source_ids) - 0.5
            output_position[number] = min(relative, last_word + 0.5)

    placed += [(output_position[number], token) for number, token in enumerate(copied)]
    return [token for _, token in sorted(placed, key=lambda item: item[0])]
