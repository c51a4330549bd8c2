"""What the daemon adds to a streamed token, with 1 and 100 conversations."""
from collections.abc import Iterator

from bench.harness import Bench
from bench.node_rows import node_rows
from bench.table import Row

POSITION = 310
BY_DEFAULT = False


def measure(bench: Bench) -> Iterator[Row]:
    yield from node_rows(bench, "chat.mjs", bench.scaled(100))
