"""Resident memory and processor time at rest."""
import contextlib
import time
from collections.abc import Iterator

from bench.harness import Bench
from bench.large import TASK_COUNT, large_project
from bench.processes import cpu_ms, memory_mb
from bench.project import Project
from bench.table import Row
from bench.trackers import Agentd, peers, session

POSITION = 50
SETTLING_SECONDS = 5
IDLE_SECONDS = 10


def measure(bench: Bench) -> Iterator[Row]:
    with Project(bench) as small, large_project(bench) as large, contextlib.ExitStack() as stack:
        small.seed(100)
        large.connect()
        sessions = [stack.enter_context(session(each)) for each in (Agentd(large), Agentd(small), *peers(bench, 100))]
        for each in sessions:
            each.create_ms()
        time.sleep(SETTLING_SECONDS)
        before = cpu_ms(small.pid)
        time.sleep(bench.scaled(IDLE_SECONDS))
        idle_ms = cpu_ms(small.pid) - before

        pids = {each.tracker.name: each.client.process.pid for each in sessions[1:]}
        servers = {name: memory_mb(pid) for name, pid in pids.items()}
        bridge, daemon = servers.pop(Agentd.name), memory_mb(small.pid)
        yield Row("Memory at rest, daemon and bridge together", daemon + bridge, "MB", servers, "15 MB", daemon + bridge <= 15)
        yield Row("Of that, the bridge", bridge, "MB")
        private = {name: memory_mb(pid, "RssAnon") for name, pid in pids.items()}
        yield Row("Of that, not mapped from files", memory_mb(small.pid, "RssAnon") + private.pop(Agentd.name), "MB", private)
        loaded, peak = memory_mb(large.pid), memory_mb(large.pid, "VmHWM")
        yield Row(f"The daemon's memory after a write, {TASK_COUNT:,} stored", loaded, "MB", {"at its peak": peak}, "under 100 MB", peak < 100)
        yield Row(f"The daemon's processor time in {bench.scaled(IDLE_SECONDS)} s at rest", idle_ms, "ms")
