"""Carry-over: putting names, numbers and rare words back where the model left their slots."""

from collections import defaultdict, deque
from collections.abc import Sequence

from data_prep.text.symbols import FIRST_SLOT, SLOTS
from data_prep.text.tokens import GLUE


def fill_slots(
    output: Sequence[str | int], source_ids: Sequence[int], carried: Sequence[str]
) -> list[str]:
    """Gives each carried token exactly once, whatever slots the model wrote.

    A slot with nothing left to hold is dropped. A token whose slot is missing goes to its
    relative place in the source, though never after the closing punctuation unless it was last.
    """
    places = [i for i, each in enumerate(source_ids) if FIRST_SLOT <= each < FIRST_SLOT + SLOTS]
    waiting: dict[int, deque[int]] = defaultdict(deque)
    for number, place in enumerate(places):
        waiting[source_ids[place]].append(number)
    position: dict[int, float] = {}
    placed: list[tuple[float, str]] = []
    for index, token in enumerate(output):
        if isinstance(token, str):
            placed.append((index, token))
        elif waiting[token]:
            position[waiting[token].popleft()] = index
    last_word = max((index for index, token in placed if token.strip(GLUE).isalnum()), default=0)
    for number, place in enumerate(places):
        if number in position:
            continue
        if number and places[number - 1] == place - 1:  # Keeps "Angela Merkel" together.
            position[number] = position[number - 1]
        elif place == len(source_ids) - 1:
            position[number] = len(output)
        else:
            position[number] = min(place * len(output) / len(source_ids) - 0.5, last_word + 0.5)
    placed += [(position[number], token) for number, token in enumerate(carried)]
    return [token for _, token in sorted(placed, key=lambda item: item[0])]
