"""One-file Workers, audited and merged, beside a shell script."""
from collections.abc import Iterator

from bench.harness import CHECKOUT, Bench, elapsed_ms, require
from bench.project import Project, Repository
from bench.runs import await_success, commit_sources, one_file_worker, start_run
from bench.table import Row

POSITION = 110
WORKERS = 200
AT_ONCE = 4
SOURCES = 100
SCRIPT = "shell script"


def measure(bench: Bench) -> Iterator[Row]:
    count = bench.scaled(WORKERS)

    def require_merged(repository: Repository, branch: str) -> None:
        added = repository.run("git", "diff", "--name-only", "main", branch).split()
        require(sorted(added) == sorted(f"src/task{number}.txt" for number in range(count)), added)

    def agentd_seconds() -> float:
        with Project(bench) as project:
            commit_sources(project, SOURCES)
            project.connect()
            tasks = [one_file_worker(number, []) for number in range(count)]
            taken = elapsed_ms(lambda: await_success(project, start_run(project, tasks, AT_ONCE)))
            require_merged(project, "agentd/r1")
        return taken / 1000

    def script_seconds(worktrees: str) -> float:
        repository = Repository(bench)
        commit_sources(repository, SOURCES)
        taken = elapsed_ms(lambda: repository.run(CHECKOUT / "bench/workers.sh", str(count), str(AT_ONCE), repository.home / "trees", worktrees))
        require_merged(repository, "run")
        return taken / 1000

    times = bench.alternate({"own": agentd_seconds, SCRIPT: lambda: script_seconds("new"), "with reused worktrees": lambda: script_seconds("reused")}, 3)
    own = times.pop("own")
    yield Row(f"{count} one-file Workers, audited and merged", own, "s", times, "within 1.25 times the quicker script", own <= 1.25 * min(times.values()))
