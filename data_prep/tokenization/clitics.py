"""Finds a language's clitics from word counts, and cuts them off.

A clitic is a short word that is attached to another word, its host, by an apostrophe or a hyphen.
Examples are "n't", "'s", "l'" and "-il".
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import regex

from data_prep.tokenization.tokens import GLUE

_HEAD = regex.compile(r"[^'-]+'(?=.)")  # a possible clitic at the start of a word
_TAIL = regex.compile(r"(?<=.)['-][^'-]+$")  # a possible clitic at the end of a word
# Looser limits find rarer clitics, but also cut up more compounds and names.
_MIN_SHARE = 4e-5  # the share of the text's tokens that must have the clitic
_MAX_LENGTH = 7  # characters
# A clitic has many different hosts. The limit is higher after a hyphen, to rule out compounds.
_MIN_HOSTS = {"'": 4, "-": 30}
_MIN_HOSTS_TO_GROW = 15  # With fewer hosts, a shared last letter may be chance.


@dataclass(frozen=True)
class Clitics:
    """The clitics of one language, in lower case."""

    before: list[str] = field(default_factory=list)  # proclitics
    after: list[str] = field(default_factory=list)  # enclitics, the longest first

    @classmethod
    def learn(cls, word_counts: Mapping[str, int], total: int) -> "Clitics":
        """Returns the clitics that the counts show.

        An apostrophe goes with the side that has more different partners: "l'" has thousands and
        "'homme" a few, whereas "it'" has a few and "'s" thousands.

        Args:
            word_counts: How often each lower-case word with an apostrophe or a hyphen occurs.
            total: The number of tokens in the text.
        """
        heads: dict[str, Counter[str]] = defaultdict(Counter)  # the hosts' counts, by head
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
            # These hosts have far fewer partners than the head, so the apostrophe is the head's.
            won = [host for host in hosts if len(hosts) > 2 * len(tails.get(f"'{host}", ()))]
            if is_common(head, hosts, "'") and _share(hosts, won) > 0.7:
                before.append(head)
        for tail, hosts in tails.items():
            if tail[0] == "'":  # After a proclitic such as "l'", the tail is an ordinary word.
                lost = [host for host in hosts if f"{host}'" in before]
            else:  # A tail with one main host is only the second half of a word, as in "to-day".
                lost = [hosts.most_common(1)[0][0]]
            if is_common(tail, hosts, tail[0]) and _share(hosts, lost) < 0.5:
                after.append(_with_constant_letter(tail, hosts))
        return cls(sorted(before), sorted(after, key=lambda clitic: (-len(clitic), clitic)))

    def split(self, word: str) -> list[str]:
        """Returns the word's host and clitics as tokens, with GLUE on each clitic."""
        lower = word.lower()
        if len(lower) != len(word):  # Lower-casing changed the length, as it does for "İ".
            return [word]
        for clitic in self.before:
            if lower.startswith(clitic) and word[len(clitic) :][:1].isalpha():
                return [word[: len(clitic)] + GLUE, *self.split(word[len(clitic) :])]
        for clitic in self.after:
            if lower.endswith(clitic) and word[: -len(clitic)][-1:].isalpha():
                return [*self.split(word[: -len(clitic)]), GLUE + word[-len(clitic) :]]
        return [word]


def _share(hosts: Counter[str], some: list[str]) -> float:
    """Returns the share of a clitic's occurrences in which its host is one of `some`."""
    return sum(hosts[host] for host in some) / hosts.total()


def _with_constant_letter(tail: str, hosts: Counter[str]) -> str:
    """Returns the clitic with any letter that nearly always precedes it: "n't" for "'t"."""
    last_letters = Counter[str]()
    for host, count in hosts.items():
        last_letters[host[-1]] += count
    letter, count = last_letters.most_common(1)[0]
    if tail[0] == "'" and len(hosts) >= _MIN_HOSTS_TO_GROW and count > 0.9 * hosts.total():
        return letter + tail
    return tail
