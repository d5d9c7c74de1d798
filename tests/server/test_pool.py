import threading
import time
import weakref
from queue import Empty, SimpleQueue

import pytest

from fn_templating.server.pool import Pool

PATIENCE = 10


def eventually(is_so):
    deadline = time.monotonic() + PATIENCE
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def occupy(pool):
    """Keeps one of the pool's threads busy until the event that it returns is set."""
    began, release = threading.Event(), threading.Event()
    pool.submit(lambda: (began.set(), release.wait(PATIENCE)))
    assert began.wait(PATIENCE)
    return release


def test_a_quick_call_does_not_wait_for_a_slow_one():
    pool, done = Pool(2), SimpleQueue()
    release = occupy(pool)
    pool.submit(done.put, "quick")
    assert done.get(timeout=PATIENCE / 2) == "quick"
    release.set()


def test_calls_beyond_the_limit_wait_and_then_run_in_order():
    pool, done = Pool(1), SimpleQueue()
    release = occupy(pool)
    for number in range(5):
        pool.submit(done.put, number)
    with pytest.raises(Empty):
        done.get(timeout=0.05)
    release.set()
    assert [done.get(timeout=PATIENCE) for _ in range(5)] == list(range(5))


def test_a_burst_runs_each_call_once_on_no_more_threads_than_the_limit():
    pool, done = Pool(4), SimpleQueue()
    for number in range(2000):
        pool.submit(lambda n: done.put((n, threading.get_ident())), number)
    numbers, threads = zip(*(done.get(timeout=PATIENCE) for _ in range(2000)), strict=True)
    assert sorted(numbers) == list(range(2000))
    assert len(set(threads)) <= 4


def test_calls_that_come_one_at_a_time_share_a_thread():
    pool, threads = Pool(8), []
    for count in range(1, 21):
        pool.submit(lambda: threads.append(threading.get_ident()))
        eventually(lambda count=count: len(threads) == count and pool._idle)
    assert len(set(threads)) == 1


def test_a_call_waits_for_a_thread_that_exists_when_no_more_can_start(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    pool, done = Pool(2), SimpleQueue()
    release = occupy(pool)
    with monkeypatch.context() as patch:
        patch.setattr(threading.Thread, "start", refuse)
        pool.submit(done.put, "late")
    release.set()
    assert done.get(timeout=PATIENCE) == "late"
    # The refusal did not use up the second thread.
    eventually(lambda: pool._idle)
    for event in [occupy(pool), occupy(pool)]:
        event.set()


def test_an_idle_thread_does_not_keep_its_last_request():
    class Request:
        pass

    request = Request()
    is_kept = weakref.ref(request)
    Pool(1).submit(id, request)
    del request
    eventually(lambda: is_kept() is None)
