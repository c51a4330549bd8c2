"""Exporting a trace of 100,000 events."""
from collections.abc import Iterator

from bench.harness import Bench
from bench.node_rows import node_rows
from bench.table import Row

POSITION = 330
BY_DEFAULT = False


def measure(bench: Bench) -> Iterator[Row]:
    yield from node_rows(bench, "trace.mjs", bench.scaled(100_000))
