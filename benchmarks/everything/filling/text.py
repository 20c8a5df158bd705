"""Seeded text in a made-up language: a few common words and a long tail, of uneven lengths, in three scripts."""

from datetime import datetime, timedelta
from itertools import accumulate
from random import Random

from pilothouse.core.database import now

VOCABULARY = 30_000
SCRIPTS = {("bcdfghklmnprstvz", "aeiouy"): 90, ("бвгдклмнпрст", "аеиоуя"): 6, ("東京大阪品物注文配送", "のはをにで"): 4}


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self._words = [self._coin() for _ in range(VOCABULARY)]
        self._zipf = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))

    @property
    def common_word(self) -> str:
        return self._words[2]

    def words(self, count: int) -> str:
        return " ".join(self.random.choices(self._words, cum_weights=self._zipf, k=count))

    def sentence(self) -> str:
        return f"{self.words(self.random.randint(4, 18)).capitalize()}."

    def paragraph(self) -> str:
        return " ".join(self.sentence() for _ in range(1 + int(self.random.lognormvariate(0.7, 0.9))))

    def name(self) -> str:
        return f"{self.words(2).title()} {self.key()}"

    def key(self) -> str:
        return f"k{self.random.getrandbits(36):09x}"

    def age(self) -> timedelta:
        """Within a month, and about half within a day."""
        return timedelta(days=28 * self.random.random() ** 5, minutes=2)

    def moment(self) -> datetime:
        return now() - self.age()

    def _coin(self) -> str:
        ((consonants, vowels),) = self.random.choices(list(SCRIPTS), list(SCRIPTS.values()))
        syllables = range(self.random.randint(1, 4))
        return "".join(self.random.choice(consonants) + self.random.choice(vowels) for _ in syllables)
