"""agentd and its peers behind one interface: a store of tasks that is served over MCP."""
import abc
import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.harness import Bench, require
from bench.project import OBJECTIVE, Project, Repository, card, follows, seed_name
from bench.stdio_client import StdioClient

Call = tuple[str, dict[str, Any]]


class Tracker(abc.ABC):
    name: str
    list_call: Call
    ready_call: Call

    @abc.abstractmethod
    def start(self) -> StdioClient: ...

    @abc.abstractmethod
    def create_call(self, name: str) -> Call: ...

    @abc.abstractmethod
    def stored(self) -> str:
        """A text that holds every task's name."""

    def require_stored(self, names: list[str]) -> None:
        text = self.stored()
        require(not (lost := [name for name in names if name not in text]), f"{self.name} lost {lost}")


class Agentd(Tracker):
    name = "agentd"
    list_call: Call = ("list_tasks", {})
    ready_call: Call = ("list_tasks", {"ready": True})

    def __init__(self, project: Project) -> None:
        self.project = project

    def start(self) -> StdioClient:
        return self.project.bridge()

    def create_call(self, name: str) -> Call:
        return "create_task", {"task": card(name)}

    def stored(self) -> str:
        return " ".join(self.project.task_ids())


class Backlog(Tracker):
    name = "Backlog.md"
    list_call: Call = ("task_list", {})
    ready_call: Call = ("task_list", {"ready": True})

    def __init__(self, repository: Repository, modules: Path, count: int) -> None:
        self.repository = repository
        # Its native program starts sooner than the launcher in Node.
        self.program = str(next(modules.glob("backlog.md-linux-*/backlog")))
        repository.run(self.program, "init", "bench", "--defaults", "--integration-mode=none", "--include-remote=false", "--auto-open-browser=false")
        self.folder = repository.root / "backlog/tasks"
        for number in range(count):
            fields = {"id": f"TASK-{number + 1}", "title": seed_name(number), "status": "To Do", "created_date": "2026-01-01 00:00",
                      "dependencies": [f"TASK-{earlier + 1}" for earlier in follows(number)]}
            head = "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items())
            (self.folder / f"task-{number + 1} - {seed_name(number)}.md").write_text(f"---\n{head}---\n\n## Description\n\n{OBJECTIVE}\n")

    def start(self) -> StdioClient:
        return StdioClient([self.program, "mcp", "start"], self.repository.root, self.repository.env)

    def create_call(self, name: str) -> Call:
        return "task_create", {"title": name, "description": OBJECTIVE}

    def stored(self) -> str:
        return " ".join(file.name for file in self.folder.iterdir())


class TaskMaster(Tracker):
    name = "Task Master"

    def __init__(self, repository: Repository, modules: Path, count: int) -> None:
        self.repository = repository
        self.program = str(modules / "task-master-ai/dist/mcp-server.js")
        self.place = {"projectRoot": str(repository.root)}
        self.list_call, self.ready_call = ("get_tasks", self.place), ("next_task", self.place)
        self.file = repository.root / ".taskmaster/tasks/tasks.json"
        self.file.parent.mkdir(parents=True)
        (repository.root / ".taskmaster/config.json").write_text(json.dumps({"global": {"anonymousTelemetry": False}}))
        tasks = [{"id": number + 1, "title": seed_name(number), "description": OBJECTIVE, "status": "pending", "priority": "medium",
                  "dependencies": [earlier + 1 for earlier in follows(number)], "subtasks": []} for number in range(count)]
        self.file.write_text(json.dumps({"master": {"tasks": tasks, "metadata": {}}}))

    def start(self) -> StdioClient:
        settings = {"TASK_MASTER_TOOLS": "standard", "TASKMASTER_SKIP_AUTO_UPDATE": "1"}
        return StdioClient(["node", self.program], self.repository.root, self.repository.env | settings)

    def create_call(self, name: str) -> Call:
        """Given both a title and a description, it asks no model."""
        return "add_task", {**self.place, "title": name, "description": OBJECTIVE}

    def stored(self) -> str:
        return self.file.read_text()


def peers(bench: Bench, count: int) -> list[Tracker]:
    """Each with that many tasks. There are none with --no-peers."""
    if not bench.peers:
        return []
    modules = bench.peers / "node_modules"
    return [Backlog(Repository(bench), modules, count), TaskMaster(Repository(bench), modules, count)]


class Session:
    """Times calls to a tracker."""

    def __init__(self, tracker: Tracker, client: StdioClient) -> None:
        self.tracker, self.client = tracker, client
        self.created: list[str] = []
        self.cursors: dict[bool, int] = {False: 0, True: 0}

    def list_ms(self) -> float:
        return self.client.call_ms(*self.tracker.list_call, seed_name(1))

    def ready_ms(self) -> float:
        return self.client.call_ms(*self.tracker.ready_call, seed_name(0))

    def new_page_ms(self, ready: bool) -> float:
        """A full page of agentd's 1,000 or more that it has not been asked for, and so has not kept."""
        cursor = self.cursors[ready] = self.cursors[ready] + 1
        require(cursor <= 875, "the pages have run out")
        return self.client.call_ms("list_tasks", {"ready": ready, "cursor": str(cursor)}, seed_name(cursor - cursor % 5 + 5))

    def create_ms(self) -> float:
        self.created.append(f"new{self.client.process.pid}n{len(self.created)}x")
        return self.client.call_ms(*self.tracker.create_call(self.created[-1]), "")


@contextlib.contextmanager
def session(tracker: Tracker) -> Iterator[Session]:
    """What it created is read back at the end."""
    with tracker.start() as client:
        opened = Session(tracker, client)
        opened.list_ms()
        yield opened
    tracker.require_stored(opened.created)
