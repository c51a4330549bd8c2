"""The bridge's start, and creating and listing with 1,000 tasks stored."""
import contextlib
from collections.abc import Callable, Iterator
from functools import partial

from bench.harness import Bench, Sampler, median_of
from bench.limits import bare_commit
from bench.project import Project
from bench.table import Row
from bench.trackers import Agentd, Backlog, Session, TaskMaster, Tracker, peers, session

POSITION = 10
STORED = 1000
CALLS_IN_A_TURN = {Agentd.name: 20, TaskMaster.name: 5, Backlog.name: 1}
COMMIT = "a bare commit"


def start_ms(tracker: Tracker) -> float:
    with tracker.start() as client:
        return client.start_ms


def measure_start(bench: Bench, trackers: list[Tracker]) -> Row:
    starts = {each.name: median_of(20 if each.name == Agentd.name else 1, partial(start_ms, each)) for each in trackers}
    times = bench.alternate(starts, rounds=5)
    own = times.pop(Agentd.name)
    row = Row("`agentd mcp`, start to first reply", own, "ms", times, "under 5 ms", own < 5)
    if times:
        row.target += ", and 50 times as fast as Backlog.md"
        row.met = row.met and own * 50 <= times[Backlog.name]
    return row


def turns(sessions: list[Session], call: Callable[[Session], float]) -> dict[str, Sampler]:
    return {each.tracker.name: median_of(CALLS_IN_A_TURN[each.tracker.name], partial(call, each)) for each in sessions}


def measure_listing(bench: Bench, work: str, sessions: list[Session], ready: bool) -> Iterator[Row]:
    new_page = median_of(CALLS_IN_A_TURN[Agentd.name], partial(sessions[0].new_page_ms, ready))
    times = bench.alternate({"new": new_page, **turns(sessions, Session.ready_ms if ready else Session.list_ms)})
    for how, own in {"repeated between commits": times.pop(Agentd.name), "each page new": times.pop("new")}.items():
        row = Row(f"{work} over MCP, {STORED:,} stored, {how}", own, "ms", times, "under 0.6 ms", own < 0.6)
        if times:
            row.target += ", and 10 times as fast as both"
            row.met = row.met and own * 10 <= min(times.values())
        yield row


def measure(bench: Bench) -> Iterator[Row]:
    with Project(bench) as project, bare_commit(bench) as commit_ms, contextlib.ExitStack() as stack:
        project.seed(STORED)
        trackers = [Agentd(project), *peers(bench, STORED)]
        yield measure_start(bench, trackers)

        sessions = [stack.enter_context(session(each)) for each in trackers]
        yield from measure_listing(bench, "List a page", sessions, ready=False)
        yield from measure_listing(bench, "List ready tasks", sessions, ready=True)

        times = bench.alternate({COMMIT: median_of(CALLS_IN_A_TURN[Agentd.name], commit_ms), **turns(sessions, Session.create_ms)})
    own = times.pop(Agentd.name)
    yield Row(f"Create a task over MCP, {STORED:,} stored", own, "ms", times, "a bare commit + 0.4 ms", own <= times[COMMIT] + 0.4)
