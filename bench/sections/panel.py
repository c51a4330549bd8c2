"""The panel in Chromium, with large runs, diffs, traces and logs."""
from collections.abc import Iterator

from bench.harness import Bench
from bench.node_rows import node_rows
from bench.table import Row

POSITION = 300
BY_DEFAULT = False


def measure(bench: Bench) -> Iterator[Row]:
    yield from node_rows(bench, "panel.mjs")
