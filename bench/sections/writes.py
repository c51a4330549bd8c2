"""Durable REST writes on 64 connections."""
import contextlib
import json
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from bench.harness import Bench, require
from bench.limits import Server, bare_server, load
from bench.project import TASKS, Project, card
from bench.table import Row
from bench.trackers import Backlog, Tracker, peers, session

POSITION = 30
CONNECTIONS = 64
PEER_WRITERS = 8
NEVER_REPEAT = 10**9
BARE = "bare Beast with group commit"


def write_rate(bench: Bench, server: Server, acknowledged: list[str]) -> float:
    prefix = f"after{len(acknowledged)}n"
    count, seconds = load(bench, "requests", server, TASKS, json.dumps(card(f"{prefix}#")), f'"{prefix}#"', CONNECTIONS, 1, NEVER_REPEAT)
    acknowledged += (f"{prefix}{number}" for number in range(int(count)))
    return count / seconds


def peer_rate(bench: Bench, tracker: Tracker) -> float:
    """It has no REST API for this, so each writer is an MCP server of its own."""
    each = bench.scaled(5)
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(PEER_WRITERS) as pool:
        writers = [stack.enter_context(session(tracker)) for _ in range(PEER_WRITERS)]
        started = time.perf_counter()
        list(pool.map(lambda writer: [writer.create_ms() for _ in range(each)], writers))
        seconds = time.perf_counter() - started
    return PEER_WRITERS * each / seconds


def measure(bench: Bench) -> Iterator[Row]:
    with Project(bench) as project:
        project.seed(1000)
        acknowledged: list[str] = []
        with bare_server(bench, project) as bare:
            rates = bench.alternate({"own": lambda: write_rate(bench, project, acknowledged), BARE: lambda: write_rate(bench, bare, [])}, rounds=5)
        project.kill()
        project.connect()
        require(not (lost := set(acknowledged) - project.task_ids()), f"{len(lost)} acknowledged writes were lost")
    own = rates.pop("own")
    # Task Master is left out: it does not keep concurrent writers apart.
    rates |= {f"{peer.name} with {PEER_WRITERS} writers": peer_rate(bench, peer) for peer in peers(bench, 100) if peer.name == Backlog.name}
    yield Row(f"Durable REST writes, {CONNECTIONS} connections", own, "a second", rates,
              "10,000, or half of bare Beast if that is lower", own >= min(10_000, rates[BARE] / 2))
