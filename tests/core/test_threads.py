"""Work that is shared among threads."""

import threading
import time

import pytest

from foldwise.core import threads


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(threads, "cores", lambda: 2)


def test_outcomes_keep_their_order_though_two_threads_work():
    both_started = threading.Barrier(2, timeout=30)

    def square(item):
        if item < 2:
            both_started.wait()
        return item * item

    assert threads.thread_map(square, range(9), work=10**9) == [item * item for item in range(9)]


def test_the_error_is_that_of_the_first_item_and_later_items_are_dropped():
    seen = []

    def fail(item):
        seen.append(item)
        time.sleep(0.05 if item == 0 else 0)
        raise ValueError(item)

    with pytest.raises(ValueError, match=r"^0$"):
        threads.thread_map(fail, range(16), work=10**9)
    assert len(seen) <= 2


def test_an_interrupt_does_not_wait_for_the_other_thread():
    both_started = threading.Barrier(2, timeout=30)
    released = threading.Event()
    finished = []

    def work(item):
        both_started.wait()
        if threading.current_thread() is threading.main_thread():
            raise KeyboardInterrupt
        released.wait(timeout=5)
        finished.append(item)

    with pytest.raises(KeyboardInterrupt):
        threads.thread_map(work, range(2), work=10**9)
    assert not finished
    released.set()
