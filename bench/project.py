"""Scratch repositories, each with a home folder of its own."""
import contextlib
import http.client
import json
import os
import select
import signal
import subprocess
from pathlib import Path
from typing import Any

from bench.harness import Bench, require
from bench.stdio_client import StdioClient

OBJECTIVE = "Change the handler, and test it."
TASKS = "/api/v1/runs/r1/tasks"


def seed_name(number: object) -> str:
    return f"seed{number}x"


def follows(number: int) -> list[int]:
    """Stored tasks come in chains of five."""
    return [number - 1] if number % 5 else []


def card(name: str, **fields: object) -> dict[str, Any]:
    return {"id": name, "objective": OBJECTIVE, "allowed_paths": [f"{name}/**"], **fields}


class Repository:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.home = bench.folder()
        self.root = self.home / "repo"
        self.root.mkdir()
        self.env = {"HOME": str(self.home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        (self.home / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@localhost\n[gc]\nauto = 0\n")
        self.run("git", "init", "--quiet", "--initial-branch=main")
        self.run("git", "commit", "--allow-empty", "--message=Start")

    def run(self, *command: str | Path) -> str:
        done = subprocess.run(command, cwd=self.root, env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        require(done.returncode == 0, f"{command} exited with {done.returncode}: {done.stderr}{done.stdout}")
        return done.stdout.strip()


class Project(Repository, contextlib.AbstractContextManager["Project"]):
    """A repository with agentd. Its daemon starts on first use, and stops with the `with` block."""

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.database = self.root / ".codex-multi-agent/agentd.db"

    def __exit__(self, *_: object) -> None:
        self.agentd("stop")

    def agentd(self, *arguments: str | Path) -> str:
        return self.run(self.bench.binary, *arguments)

    def connect(self) -> None:
        """Starts the daemon if need be, and learns its `port`, `token` and `pid`."""
        self.token = self.agentd("token")
        self.port = int(self.agentd("url").rpartition(":")[2])
        self.pid: int = self.rest("GET", "/api/v1/status")["pid"]

    def kill(self) -> None:
        """Gives the daemon no chance to write anything more."""
        process = os.pidfd_open(self.pid)
        signal.pidfd_send_signal(process, signal.SIGKILL)
        select.select([process], [], [])
        os.close(process)

    def send(self, method: str, path: str, body: object = None) -> bytes:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, path, None if body is None else json.dumps(body).encode(), {"Authorization": f"Bearer {self.token}"})
            response = connection.getresponse()
            reply = response.read()
        require(response.status < 300, reply)
        return reply

    def rest(self, method: str, path: str, body: object = None) -> Any:
        return json.loads(self.send(method, path, body))

    def bridge(self) -> StdioClient:
        return StdioClient([str(self.bench.binary), "mcp"], self.root, self.env)

    def seed(self, count: int) -> None:
        """Opens run r1 with that many tasks for outside agents. They would not fit in a line of the bridge's input."""
        self.connect()
        cards = [card(seed_name(n), dependencies=[seed_name(earlier) for earlier in follows(n)]) for n in range(count)]
        call = {"name": "start_run", "arguments": {"task": "Benchmark", "tasks": cards}}
        result = self.rest("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})["result"]
        require(result["structuredContent"].get("counts", {}).get("total") == count, result)

    def task_ids(self) -> set[str]:
        ids: set[str] = set()
        cursor = "0"
        while cursor:
            page = self.rest("GET", f"{TASKS}?limit=1000&cursor={cursor}")
            ids.update(task["id"] for task in page["items"])
            cursor = page["next_cursor"]
        return ids
