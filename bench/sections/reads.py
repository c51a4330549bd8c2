"""REST reads on 64 connections."""
from collections.abc import Iterator

from bench.harness import Bench
from bench.limits import Server, bare_server, load
from bench.project import TASKS, Project, seed_name
from bench.table import Row

POSITION = 40
CONNECTIONS = 64
STORED = 1000
BARE = "bare Beast"


def read_rate(bench: Bench, server: Server, expected: str) -> float:
    count, seconds = load(bench, "requests", server, f"{TASKS}/{seed_name('#')}", "", f'"id":"{expected}"', CONNECTIONS, 1, STORED)
    return count / seconds


def measure(bench: Bench) -> Iterator[Row]:
    with Project(bench) as project:
        project.seed(STORED)
        with bare_server(bench, project, project.send("GET", f"{TASKS}/{seed_name(1)}")) as bare:
            rates = bench.alternate({"own": lambda: read_rate(bench, project, seed_name("#")), BARE: lambda: read_rate(bench, bare, seed_name(1))}, rounds=5)
    own = rates.pop("own")
    yield Row(f"REST reads, {CONNECTIONS} connections", own, "a second", rates, "half of bare Beast", own >= rates[BARE] / 2)
