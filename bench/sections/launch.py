"""From the end of a task to the next launch, in a graph of 10,000 tasks."""
import contextlib
import random
import statistics
from collections.abc import Callable, Iterator

from bench.harness import Bench, require
from bench.project import Project, follows
from bench.runs import commit_sources, epoch_ms, follow_events, one_file_worker, start_run
from bench.table import Row

POSITION = 100
TASK_COUNT = 10_000
LAUNCHES = 100
TARGET_MS = 5


def delays_ms(bench: Bench, dependencies_of: Callable[[int], list[int]], launches: int) -> list[float]:
    """An attempt's end is stamped before the transaction that stores it, and an event is sent only after its commit."""
    with Project(bench) as project:
        commit_sources(project, 1)
        project.connect()
        tasks = [one_file_worker(number, dependencies_of(number)) for number in range(TASK_COUNT)]
        tasks[0]["command"] += "; sleep 2"  # For the stream to get past the cards.
        run = start_run(project, tasks, at_once=1)
        launched_after: dict[str, float] = {}
        ended = ""
        with contextlib.closing(follow_events(project, "after=0")) as events:
            for read_at, event in events:
                if event["type"] == "attempt.ended":
                    require(event["data"]["status"] == "completed", event)
                    ended = event["task"]
                elif event["type"] == "attempt.started" and ended:
                    launched_after[ended] = read_at
                    if len(launched_after) == launches:
                        break
        attempts = [project.rest("GET", f"/api/v1/runs/{run}/attempts?limit=1&cursor={task.removeprefix('task')}")["items"][0] for task in launched_after]
        return [launched_after[attempt["task_id"]] - epoch_ms(attempt["ended_at"]) for attempt in attempts]


def measure(bench: Bench) -> Iterator[Row]:
    seeded = random.Random(1)
    shapes: dict[str, Callable[[int], list[int]]] = {
        "one after another": lambda number: sorted({number - 1, seeded.randrange(number), seeded.randrange(number)}) if number else [],
        "in chains of five": follows,
    }
    for shape, dependencies_of in shapes.items():
        delay = statistics.median(delays_ms(bench, dependencies_of, bench.scaled(LAUNCHES)))
        yield Row(f"A dependency completes, the next launch is committed: {TASK_COUNT:,} tasks, {shape}", delay, "ms", {}, f"under {TARGET_MS} ms", delay < TARGET_MS)
    [delay] = delays_ms(bench, lambda number: [0] if number else [], 1)
    yield Row("The same when all the others wait for that one", delay, "ms", {}, f"under {TARGET_MS} ms", delay < TARGET_MS)
