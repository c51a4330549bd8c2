"""The same calls, and the daemon's start, with 100,000 tasks and 1,000,000 events."""
from collections.abc import Callable, Iterator
from functools import partial

from bench.harness import Bench, elapsed_ms, median_of
from bench.large import TASK_COUNT, large_project
from bench.project import TASKS, Project, card
from bench.table import Row
from bench.trackers import Agentd, Session, session

POSITION = 20
SMALL = "with 1,000 tasks"
LARGE = f"{TASK_COUNT:,} stored"
CALLS: dict[str, Callable[[Session], float]] = {
    "List a new page": partial(Session.new_page_ms, ready=False),
    "List a new page of ready tasks": partial(Session.new_page_ms, ready=True),
    "Create a task": Session.create_ms,
}


def restart_ms(project: Project) -> float:
    project.agentd("stop")
    return elapsed_ms(lambda: project.agentd("url"))


def first_write_ms(project: Project) -> float:
    project.connect()
    return elapsed_ms(lambda: project.send("POST", TASKS, card("first")))


def measure(bench: Bench) -> Iterator[Row]:
    with Project(bench) as small, large_project(bench) as large:
        small.seed(1000)
        times = bench.alternate({LARGE: partial(restart_ms, large), SMALL: partial(restart_ms, small)})
        own = times.pop(LARGE)
        yield Row(f"Start the daemon, {LARGE}", own, "ms", times, "under 100 ms", own < 100)
        yield Row(f"The first write after that, {LARGE}", first_write_ms(large), "ms", {SMALL: first_write_ms(small)})

        with session(Agentd(small)) as few, session(Agentd(large)) as many:
            for work, call in CALLS.items():
                times = bench.alternate({LARGE: median_of(10, partial(call, many)), SMALL: median_of(10, partial(call, few))}, rounds=30)
                own = times.pop(LARGE)
                yield Row(f"{work} over MCP, {LARGE}", own, "ms", times, "within 1.5 times", own <= 1.5 * times[SMALL])
