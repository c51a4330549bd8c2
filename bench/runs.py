"""Runs whose tasks are commands, and their events."""
import http.client
import json
import time
from collections.abc import Generator
from datetime import datetime
from typing import Any

from bench.harness import require
from bench.project import Project, Repository

FILES_IN_A_FOLDER = 50


def source_file(number: int) -> str:
    return f"src/part{number // FILES_IN_A_FOLDER}/file{number}.js"


def commit_sources(repository: Repository, count: int) -> None:
    for number in range(count):
        file = repository.root / source_file(number)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"export const value{number} = {number};\n" * 100)
    repository.run("git", "-c", "core.bigFileThreshold=1", "add", "--all")  # Straight into one pack.
    repository.run("git", "commit", "--quiet", "--message=Add the sources")


def one_file_worker(number: int, after: list[int]) -> dict[str, Any]:
    file = f"src/task{number}.txt"
    return {"id": f"task{number}", "command": f"echo {number} > {file}", "allowed_paths": [file], "dependencies": [f"task{n}" for n in after]}


def start_run(project: Project, tasks: list[dict[str, Any]], at_once: int) -> str:
    return str(project.rest("POST", "/api/v1/runs", {"task": "Benchmark", "max_parallel": at_once, "max_attempts": 1, "tasks": tasks})["id"])


def await_success(project: Project, run: str) -> None:
    while (state := project.rest("GET", f"/api/v1/runs/{run}/wait?timeout=30"))["status"] == "running":
        pass
    require(state["status"] == "completed", state)


def follow_events(project: Project, query: str) -> Generator[tuple[float, Any], None, None]:
    """Each with the moment at which it was read, in milliseconds since 1970."""
    connection = http.client.HTTPConnection("127.0.0.1", project.port)
    connection.request("GET", f"/api/v1/events?{query}", headers={"Authorization": f"Bearer {project.token}"})
    with connection.getresponse() as stream:
        for line in stream:
            if line.startswith(b"data:"):
                yield time.time() * 1000, json.loads(line.removeprefix(b"data:"))


def epoch_ms(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp() * 1000
