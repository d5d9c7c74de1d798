"""A cache bounded by weight, since entries range from a line of YAML to a megabyte of template."""

import threading
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Cache(Generic[K, V]):
    """Keeps what was used lately, in two generations: a hit costs one dict lookup and no lock."""

    def __init__(self, capacity: int) -> None:
        self.hits = 0
        self.misses = 0
        self._generation_capacity = capacity // 2
        self._young: dict[K, tuple[V, int]] = {}
        self._old: dict[K, tuple[V, int]] = {}
        self._young_weight = 0
        self._lock = threading.Lock()

    def get(self, key: K) -> V | None:
        entry = self._young.get(key)
        if entry is None:
            entry = self._old.get(key)
            if entry is None:
                self.misses += 1
                return None
            self.put(key, *entry)
        self.hits += 1
        return entry[0]

    def put(self, key: K, value: V, weight: int) -> V:
        """Keep value, which takes about weight bytes, and return it."""
        with self._lock:
            if self._young_weight + weight > self._generation_capacity:
                self._old, self._young, self._young_weight = self._young, {}, 0
            self._young[key] = (value, weight)
            self._young_weight += weight
        return value
