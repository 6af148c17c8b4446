import re
from collections import Counter
from collections.abc import Iterable, Sequence

from navmodels.language.phrases import lowered

SPECIAL = ("<pad>", "<unknown>", "<start>", "<end>")
PAD, UNKNOWN, START, END = range(len(SPECIAL))
LARGEST = 4_000
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?|[.,]")
_HAND = re.compile(r"\b(?:left|right)\b", re.IGNORECASE)


def find_words(text: str) -> list[re.Match[str]]:
    """Words in lower case, full stops and commas, with their offsets."""
    return list(_WORD.finditer(lowered(text).replace("’", "'")))


def has_words(text: str) -> bool:
    return any(char.isalnum() for char in text)


def mirrored(text: str) -> str:
    """The text with left and right exchanged."""
    return _HAND.sub(lambda hand: "right" if hand[0].lower() == "left" else "left", text)


class Vocabulary:
    def __init__(self, tokens: Sequence[str]) -> None:
        self.tokens = tuple(tokens)
        self._numbers = {token: number for number, token in enumerate(self.tokens)}

    @classmethod
    def of(cls, tokens: Iterable[str]) -> Vocabulary:
        """The tokens that are not rare for a corpus of this size, and their mirror images."""
        counts = Counter(token for token in tokens if token not in SPECIAL)
        rarest = min(1 + counts.total() // 20_000, 5)
        common = {token for token, count in counts.most_common(LARGEST) if count >= rarest}
        return cls((*SPECIAL, *sorted(common | set(map(mirrored, common)))))

    def encode(self, tokens: Iterable[str]) -> list[int]:
        return [self._numbers.get(token, UNKNOWN) for token in tokens]

    def mirror(self) -> list[int]:
        """For each token, the number of its mirror image."""
        return self.encode(map(mirrored, self.tokens))
