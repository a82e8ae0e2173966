"""Text that remembers where each of its characters came from, so that a mark on it can be put on the original."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from claimlab.records import Ints

ADDED = -1


@dataclass(frozen=True, eq=False)
class Traced:
    text: str
    # For each character, its start and end in the original. Both are ADDED where the original lacks it.
    origins: Ints

    @classmethod
    def of(cls, text: str, start: int = 0) -> Self:
        starts = np.arange(start, start + len(text), dtype=np.int32)
        return cls(text, np.stack([starts, starts + 1], axis=1))

    @classmethod
    def standing_for(cls, text: str, place: tuple[int, int] | None = None) -> Self:
        """Text that replaces a part of the original, or is added to it."""
        return cls(text, np.full((len(text), 2), place or ADDED, dtype=np.int32))

    @classmethod
    def join(cls, parts: Iterable[Self | str]) -> Self:
        traced = [cls.standing_for(part) if isinstance(part, str) else part for part in ["", *parts]]  # type: ignore[list-item]
        return cls("".join(part.text for part in traced), np.concatenate([part.origins for part in traced]))

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, part: slice) -> Self:
        return type(self)(self.text[part], self.origins[part])

    @property
    def place(self) -> tuple[int, int] | None:
        """Its start and end in the original."""
        own = self.origins[self.origins[:, 0] != ADDED]
        return (int(own[:, 0].min()), int(own[:, 1].max())) if len(own) else None

    def find(self, start: int, end: int) -> tuple[int, int] | None:
        """Where a part of the original is in this text."""
        inside = np.flatnonzero((self.origins[:, 1] > start) & (self.origins[:, 0] < end))
        return (int(inside[0]), int(inside[-1]) + 1) if len(inside) else None

    def sub(self, pattern: re.Pattern[str], new: str | Callable[[str], str] = "") -> Self:
        parts, done = [], 0
        for match in pattern.finditer(self.text):
            text = new if isinstance(new, str) else new(match[0])
            if text != match[0]:
                parts += [self[done : match.start()], self.standing_for(text, self[slice(*match.span())].place)]
                done = match.end()
        return self.join([*parts, self[done:]]) if parts else self

    def strip(self, characters: str | None = None) -> Self:
        return self[len(self) - len(self.text.lstrip(characters)) : len(self.text.rstrip(characters))]

    def cleaned(self) -> Self:
        """As `clean_text` leaves it."""
        spaced = self.sub(re.compile(r"\s+"), " ").strip()
        if unicodedata.is_normalized("NFC", spaced.text):
            return spaced
        return spaced.sub(re.compile(r"\S+"), lambda word: unicodedata.normalize("NFC", word))
