import hashlib
import random
from contextlib import closing

import pytest

from siftwell.settings.cache import CacheSettings
from siftwell.store.cache import Cache, pin, raw_bytes, unpin
from siftwell.store.database import Store

HOUR = 3600


class Clock:
    now = 1_000_000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def store(home):
    with closing(Store(home / "siftwell.db")) as store:
        yield store


def noise(seed):
    """A tenth of a megabyte that does not compress."""
    return random.Random(seed).randbytes(100_000)


def test_an_entry_lasts_for_24_hours(store, clock):
    cache = Cache(store, CacheSettings(), clock)
    cache.put("key", b"value")
    cache.put("empty", b"")
    clock.now += 24 * HOUR - 1
    assert (cache.get("key"), cache.get("empty"), cache.get("other")) == (b"value", b"", None)
    clock.now += 2
    assert cache.get("key") is None


def test_refresh_passes_over_the_cache_and_renews_it(store):
    usual, refreshing = Cache(store, CacheSettings()), Cache(store, CacheSettings(refresh=True))
    usual.put("key", b"old")
    assert refreshing.get("key") is None
    refreshing.put("key", b"new")
    assert usual.get("key") == b"new"


def test_keys_never_reach_the_disk(store, home):
    Cache(store, CacheSettings()).put("https://api.test/?key=hunter2", b"value")
    assert not any(b"hunter2" in file.read_bytes() for file in home.iterdir())


def test_raw_bytes_are_kept_by_their_digest(store):
    cache = Cache(store, CacheSettings())
    assert cache.keep_raw(b"page") == cache.keep_raw(b"page") == hashlib.sha256(b"page").hexdigest()
    assert raw_bytes(store, hashlib.sha256(b"page").hexdigest()) == b"page"


def test_the_oldest_go_when_the_cache_is_full_but_never_what_is_pinned(store, clock):
    cache = Cache(store, CacheSettings(cache_megabytes=0.5), clock)
    digests = []
    for number in range(12):
        digests.append(cache.keep_raw(noise(number)))
        cache.put(f"page {number}", b"document", raw_digest=digests[-1])
        if number == 0:
            pin(store, "report", digests)
            pin(store, "other report", digests)
        clock.now += HOUR
    unpin(store, "other report")
    cache.put("search", noise("search"))
    kept = [number for number, digest in enumerate(digests) if raw_bytes(store, digest)]
    assert kept == [0, 9, 10, 11]
    assert [cache.get(f"page {number}") for number in (5, 11)] == [None, b"document"]

    unpin(store, "report")
    cache.put("search", noise("search"))
    assert raw_bytes(store, digests[0]) is None


def test_pages_of_a_run_in_progress_are_spared_until_it_can_pin_them(store, clock):
    cache = Cache(store, CacheSettings(cache_megabytes=0), clock)
    first = cache.keep_raw(noise(1))
    clock.now += 600
    cache.keep_raw(noise(2))
    assert raw_bytes(store, first)
    clock.now += 600
    cache.keep_raw(noise(3))
    assert raw_bytes(store, first) is None


def test_a_page_served_from_the_cache_counts_as_used(store, clock):
    cache = Cache(store, CacheSettings(cache_megabytes=0.25), clock)
    first = cache.keep_raw(noise(1))
    cache.put("first", b"document", raw_digest=first)
    clock.now += HOUR
    second = cache.keep_raw(noise(2))
    clock.now += HOUR
    assert cache.get("first")
    cache.keep_raw(noise(3))
    assert raw_bytes(store, first) and not raw_bytes(store, second)
