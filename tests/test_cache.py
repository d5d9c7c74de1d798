from concurrent.futures import ThreadPoolExecutor

from fn_templating.cache import Cache


def test_the_oldest_entry_makes_room():
    cache = Cache(10)
    cache.put("a", "A", 4)
    cache.put("b", "B", 4)
    cache.get("a")
    cache.put("c", "C", 4)
    assert [cache.get(key) for key in "abc"] == [None, "B", "C"]
    assert (cache.hits, cache.misses) == (3, 1)


def test_an_entry_heavier_than_the_cache_is_kept_alone():
    cache = Cache(10)
    cache.put("light", 1, 1)
    cache.put("heavy", 2, 1000)
    assert (cache.get("light"), cache.get("heavy")) == (None, 2)


def test_threads_that_evict_each_other_get_their_own_values():
    cache = Cache(5)

    def use(start):
        for number in range(start, start + 5000):
            key = number % 9
            assert cache.get(key) in (None, str(key))
            cache.put(key, str(key), 1)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(use, range(8)))
    assert cache.hits
    assert cache.misses
