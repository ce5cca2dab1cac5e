"""Clitics such as "n't", "'s", "l'" and "-il", found by their counts and cut off their hosts."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import regex

from data_prep.tokenization.tokens import GLUE

_HEAD = regex.compile(r"[^'-]+'(?=.)")
_TAIL = regex.compile(r"(?<=.)['-][^'-]+$")
_MIN_SHARE = 4e-5  # of the text
_MAX_LENGTH = 7  # characters
# A clitic joins many different hosts. So does the second half of a compound, but fewer.
_MIN_HOSTS = {"'": 4, "-": 30}
_MIN_HOSTS_TO_GROW = 15


@dataclass(frozen=True)
class Clitics:
    """In lower case."""

    before: list[str] = field(default_factory=list)  # proclitics
    after: list[str] = field(default_factory=list)  # enclitics, the longest first

    @classmethod
    def learn(cls, word_counts: Mapping[str, int], total: int) -> "Clitics":
        """From the lower-case words that hold an apostrophe or a hyphen, in `total` tokens.

        An apostrophe goes with the side that has more different partners: "l'" has thousands and
        "'homme" a few, whereas "it'" has a few and "'s" thousands.
        """
        heads: dict[str, Counter[str]] = defaultdict(Counter)  # the counts of each one's hosts
        tails: dict[str, Counter[str]] = defaultdict(Counter)
        for word, count in word_counts.items():
            if count > 1 and (head := _HEAD.match(word)):
                heads[head[0]][word[head.end() :]] += count
            if count > 1 and (tail := _TAIL.search(word)):
                tails[tail[0]][word[: tail.start()]] += count

        def is_common(clitic: str, hosts: Counter[str], mark: str) -> bool:
            is_productive = len(hosts) >= _MIN_HOSTS[mark] and len(clitic) <= _MAX_LENGTH
            return is_productive and hosts.total() >= _MIN_SHARE * total

        before, after = [], []
        for head, hosts in heads.items():
            won = [host for host in hosts if len(hosts) > 2 * len(tails.get(f"'{host}", ()))]
            if is_common(head, hosts, "'") and _share(hosts, won) > 0.7:
                before.append(head)
        for tail, hosts in tails.items():
            if tail[0] == "'":
                lost = [host for host in hosts if f"{host}'" in before]
            else:  # With one main host, it is the half of a word such as "to-day".
                lost = [hosts.most_common(1)[0][0]]
            if is_common(tail, hosts, tail[0]) and _share(hosts, lost) < 0.5:
                after.append(_with_constant_letter(tail, hosts))
        return cls(sorted(before), sorted(after, key=lambda clitic: (-len(clitic), clitic)))

    def split(self, word: str) -> list[str]:
        """Tokens, with GLUE on each clitic."""
        lower = word.lower()
        if len(lower) != len(word):  # Positions in one would not be positions in the other.
            return [word]
        for clitic in self.before:
            if lower.startswith(clitic) and word[len(clitic) :][:1].isalpha():
                return [word[: len(clitic)] + GLUE, *self.split(word[len(clitic) :])]
        for clitic in self.after:
            if lower.endswith(clitic) and word[: -len(clitic)][-1:].isalpha():
                return [*self.split(word[: -len(clitic)]), GLUE + word[-len(clitic) :]]
        return [word]


def _share(hosts: Counter[str], some: list[str]) -> float:
    return sum(hosts[host] for host in some) / hosts.total()


def _with_constant_letter(tail: str, hosts: Counter[str]) -> str:
    """A letter that nearly always precedes the apostrophe is the clitic's: "n't", and not "'t"."""
    last_letters = Counter[str]()
    for host, count in hosts.items():
        last_letters[host[-1]] += count
    letter, count = last_letters.most_common(1)[0]
    if tail[0] == "'" and len(hosts) >= _MIN_HOSTS_TO_GROW and count > 0.9 * hosts.total():
        return letter + tail
    return tail
