"""A cache bounded by weight, since entries range from a line of YAML to a megabyte of template."""

import threading
from collections import OrderedDict
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Cache(Generic[K, V]):
    """Drops what was used longest ago. A hit takes no lock."""

    def __init__(self, capacity: int) -> None:
        self.hits = 0
        self.misses = 0
        self._room = capacity
        self._entries: OrderedDict[K, tuple[V, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: K) -> V | None:
        try:
            self._entries.move_to_end(key)
            value = self._entries[key][0]
        except KeyError:
            self.misses += 1
            return None
        self.hits += 1
        return value

    def put(self, key: K, value: V, weight: int) -> V:
        """Keep value, which takes about weight bytes, and return it. The newest stays even if it alone is too heavy."""
        with self._lock:
            if key not in self._entries:
                self._room -= weight
                while self._room < 0 and self._entries:
                    self._room += self._entries.popitem(last=False)[1][1]
                self._entries[key] = (value, weight)
        return value
