"""A cache that threads can share. It wraps cachetools' cache, and counts hits and misses for the metrics."""

from operator import itemgetter
from typing import Generic, TypeVar

from cachetools import FIFOCache

K = TypeVar("K")
V = TypeVar("V")


class Cache(Generic[K, V]):
    """A cache that holds up to `capacity` bytes, since entries range from a line of YAML to a megabyte of template.

    The oldest entry is dropped first, however recently it was used, so a read changes nothing. An entry that is in use
    is then made again once each time the cache fills up, which costs little beside filling it.
    """

    def __init__(self, capacity: int) -> None:
        self.hits = self.misses = 0
        self._entries: FIFOCache[K, tuple[V, float]] = FIFOCache(capacity, getsizeof=itemgetter(1))

    def get(self, key: K) -> V | None:
        try:
            value = self._entries[key][0]
        except KeyError:
            self.misses += 1
            return None
        self.hits += 1
        return value

    def put(self, key: K, value: V, weight: int) -> None:
        """Keep a value of about weight bytes. One that is heavier than the whole cache is kept alone."""
        # The watchdog can interrupt a change half way, and could leave a lock taken. So the entries are taken out in
        # one step, and put back once the change is complete. At worst, two puts at once lose what was cached.
        empty: FIFOCache[K, tuple[V, float]] = FIFOCache(self._entries.maxsize, itemgetter(1))
        entries, self._entries = self._entries, empty
        entries.setdefault(key, (value, min(weight, entries.maxsize)))
        self._entries = entries
