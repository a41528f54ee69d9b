"""30 pages on 10 loopback hosts that each answer after a second: read at once, and one after another."""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.server import Response, Server
from tests.support.web import article, open_reader

HOSTS, PAGES_A_HOST = 10, 3


async def measure(at_once: bool) -> tuple[float, float]:
    """The seconds taken from a cold start, and the shortest gap between requests that any host saw."""
    routes = {
        "/robots.txt": Response(b"User-agent: *\nDisallow:\n", delay=1),
        "*": lambda request: Response(article(request.path), delay=1),
    }
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        sites = [stack.enter_context(Server(routes, f"127.0.2.{number + 1}")) for number in range(HOSTS)]
        urls = [site.url(f"/page{number}") for site in sites for number in range(PAGES_A_HOST)]
        started = time.perf_counter()
        async with open_reader(home=home, requests_per_second=2) as reader:
            if at_once:
                await asyncio.gather(*map(reader.read, urls))
            else:
                for url in urls:
                    await reader.read(url)
        seconds = time.perf_counter() - started
    return seconds, min(later.at - earlier.at for site in sites for earlier, later in pairwise(site.requests))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    ratios = []
    for _ in range(parser.parse_args().repeats):
        (serial, _), (together, gap) = asyncio.run(measure(at_once=False)), asyncio.run(measure(at_once=True))
        ratios.append(serial / together)
        print(f"one after another {serial:.1f} s, at once {together:.1f} s, shortest gap at a host {gap:.3f} s")
    print(f"{statistics.median(ratios):.1f} times faster (median of {len(ratios)})")


if __name__ == "__main__":
    main()
