"""The audit of a repository of 50,000 files, beside `git status`."""
import contextlib
import itertools
import time
from collections.abc import Iterator

from bench.harness import Bench, elapsed_ms, median_of, require
from bench.project import Project, card
from bench.runs import await_success, commit_sources, epoch_ms, follow_events, one_file_worker, source_file, start_run
from bench.table import Row

POSITION = 120
FILE_COUNT = 50_000
STATUS = "`git status`"


def warm_index(project: Project) -> None:
    """Git reads again any file that is not older than its index by a whole second."""
    time.sleep(1.1)
    project.run("git", "status")


def measure(bench: Bench) -> Iterator[Row]:
    files = bench.scaled(FILE_COUNT)
    numbers = itertools.count()

    def worker_audit_ms() -> float:
        run = start_run(project, [one_file_worker(next(numbers), [])], at_once=1)
        await_success(project, run)
        entered: dict[str, float] = {}
        with contextlib.closing(follow_events(project, f"after=0&run={run}")) as events:
            while "merging" not in entered:
                _, event = next(events)
                if event["type"] == "task.updated":
                    entered[event["data"]["phase"]] = epoch_ms(event["time"])
        return entered["merging"] - entered["auditing"]

    def checkout_audit_ms(run: str) -> float:
        changed = source_file(next(numbers))
        (project.root / changed).write_text("changed\n")
        replies = []
        taken = elapsed_ms(lambda: replies.append(project.send("POST", f"/api/v1/runs/{run}/audit")))
        require(changed.encode() in replies[0], replies[0])
        return taken

    def row(work: str, times: dict[str, float]) -> Row:
        own = times.pop("own")
        return Row(f"Audit of {files:,} files, {work}", own, "ms", times, f"within 3 times {STATUS}", own <= 3 * times[STATUS])

    with Project(bench) as project:
        commit_sources(project, files)
        project.connect()
        cold = worker_audit_ms()
        warm_index(project)
        status = median_of(3, lambda: elapsed_ms(lambda: project.run("git", "status")))
        yield row("a Worker's", bench.alternate({"own": worker_audit_ms, STATUS: status}))
        yield Row("The same in a worktree that has just been checked out", cold, "ms")

        run = project.rest("POST", "/api/v1/runs", {"task": "Benchmark", "workspace": "checkout", "agent": "none", "tasks": [card("src")]})["id"]
        yield row("a checkout run's", bench.alternate({"own": lambda: checkout_audit_ms(run), STATUS: status}))
