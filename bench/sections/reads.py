"""REST reads on 64 connections."""
import itertools
from collections.abc import Iterator

from bench.harness import Bench
from bench.large import TASK_COUNT, large_project
from bench.limits import Server, bare_server, load
from bench.project import TASKS, Project, card, seed_name
from bench.table import Row

POSITION = 40
CONNECTIONS = 64
STORED = 1000
BARE = "bare Beast"


def read_rate(bench: Bench, server: Server, expected: str, distinct: int) -> float:
    count, seconds = load(bench, "requests", server, f"{TASKS}/{seed_name('#')}", "", f'"id":"{expected}"', CONNECTIONS, 1, distinct)
    return count / seconds


def measure(bench: Bench) -> Iterator[Row]:
    turn = itertools.count()

    def uncached_rate() -> float:
        large.send("POST", TASKS, card(f"reads{next(turn)}"))  # A commit empties the cache, and no task is read twice.
        return read_rate(bench, large, seed_name("#"), TASK_COUNT)

    with Project(bench) as project, large_project(bench) as large:
        project.seed(STORED)
        large.connect()
        with bare_server(bench, project, project.send("GET", f"{TASKS}/{seed_name(1)}")) as bare:
            rates = bench.alternate({"cached": lambda: read_rate(bench, project, seed_name("#"), STORED),
                                     BARE: lambda: read_rate(bench, bare, seed_name(1), STORED),
                                     "uncached": uncached_rate}, rounds=5)
    for work, name in (("repeated between commits", "cached"), ("all different", "uncached")):
        yield Row(f"REST reads, {work}", rates[name], "a second", {BARE: rates[BARE]}, "half of bare Beast", rates[name] >= rates[BARE] / 2)
