#!/usr/bin/env python3
"""Measures start-up, idle cost, and how reads and writes scale. Usage: scripts/bench.py [BINARY]

It works in a scratch repository with a HOME of its own, and prints the table in docs/performance.md.
"""
import http.client
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

BINARY = os.path.abspath(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent.parent / "build/release/agentd")
SIZES = (100, 100_000)
CALLS = 200
IDLE_SECONDS = 10


def median_ms(action: Callable[[int], object], times: int = CALLS) -> float:
    samples = []
    for index in range(times):
        started = time.perf_counter()
        action(index)
        samples.append((time.perf_counter() - started) * 1000)
    return statistics.median(samples)


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def cpu_ms(pid: int) -> float:
    return sum(int((task / "schedstat").read_text().split()[0]) for task in Path(f"/proc/{pid}/task").iterdir()) / 1e6


class Scratch:
    """A repository, its daemon, and one MCP bridge."""

    def __init__(self, folder: Path) -> None:
        self.root = folder / "repo"
        self.root.mkdir()
        self.env = {"HOME": str(folder), "PATH": os.environ["PATH"]}
        self.run("git", "init", "--quiet")
        self.bridge = self.start_bridge()

    def run(self, *arguments: str) -> str:
        return subprocess.check_output(arguments, cwd=self.root, env=self.env, text=True).strip()

    def start_bridge(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen([BINARY, "mcp"], cwd=self.root, env=self.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def connect(self) -> None:
        self.http = http.client.HTTPConnection(self.run(BINARY, "url").removeprefix("http://"))
        self.headers = {"Authorization": f"Bearer {self.run(BINARY, 'token')}"}

    def rest(self, method: str, route: str, body: object = None) -> bytes:
        return self.send(method, f"/api/v1{route}", body)

    def send(self, method: str, path: str, body: object) -> bytes:
        self.http.request(method, path, json.dumps(body).encode() if body else None, self.headers)
        response = self.http.getresponse()
        reply = response.read()
        assert response.status < 300, reply
        return reply

    def tool(self, name: str, **arguments: object) -> bytes:
        reply = ask(self.bridge, "tools/call", {"name": name, "arguments": arguments})
        assert b'"isError":false' in reply, reply
        return reply


def ask(bridge: subprocess.Popen[bytes], method: str, params: object) -> bytes:
    assert bridge.stdin and bridge.stdout
    bridge.stdin.write(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n")
    bridge.stdin.flush()
    return bridge.stdout.readline()


def card(name: str, after: str = "") -> dict[str, Any]:
    return {"id": name, "allowed_paths": [f"src/{name}/**"], "dependencies": [after] if after else []}


def measure_bridge_start(scratch: Scratch) -> float:
    samples = []
    for _ in range(CALLS):
        started = time.perf_counter()
        bridge = scratch.start_bridge()
        ask(bridge, "initialize", {"protocolVersion": "2025-11-25"})
        samples.append((time.perf_counter() - started) * 1000)
        bridge.communicate()
    return statistics.median(samples)


def measure_hook(scratch: Scratch) -> dict[str, float]:
    """Against a launched task in a run of its own, which tells its address and token and then waits."""
    scratch.run("git", "-c", "user.name=Bench", "-c", "user.email=bench@localhost", "commit", "--allow-empty", "-m", "Start")
    command = 'echo "access $AGENTD_URL $AGENTD_TASK_TOKEN"; sleep 600'
    run = json.loads(scratch.rest("POST", "/runs", {"task": "Hook", "tasks": [card("api") | {"command": command}]}))["id"]
    task = f"/runs/{run}/tasks/api"
    access = None
    while not access:
        time.sleep(0.1)
        state = json.loads(scratch.rest("GET", task))
        assert state["status"] in ("pending", "running"), state["reason"]
        if state["phase"] == "working":
            access = re.search(r"access (http\S+) ([\w.-]+)", scratch.rest("GET", f"{task}/log").decode())
    env = {"AGENTD_URL": access[1], "AGENTD_TASK_TOKEN": access[2]}

    def allowed_ms(tool: str, **arguments: str) -> float:
        call = json.dumps({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments}).encode()
        return median_ms(lambda _: subprocess.run([BINARY, "hook"], input=call, env=env, check=True))

    figures = {
        "`agentd hook`, start to exit: an edit (ms)": allowed_ms("Write", file_path="src/api/a.js", content="x" * 10_000),
        "`agentd hook`, start to exit: a command (ms)": allowed_ms("Bash", command="npm test 2>&1 | tee src/api/log"),
    }
    scratch.run(BINARY, "cancel", run)
    return figures


def measure(scratch: Scratch, size: int) -> dict[str, float]:
    figures = {"`agentd mcp`, start to first reply (ms)": measure_bridge_start(scratch)}
    scratch.connect()
    cards = [card(f"t{n}", f"t{n - 1}" if n % 5 else "") for n in range(size)]
    # Too large for a line on the bridge's input.
    call = {"name": "start_run", "arguments": {"task": "Benchmark", "tasks": cards}}
    scratch.send("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    tasks = "/runs/r1/tasks"
    figures["REST: add a task (ms)"] = median_ms(lambda n: scratch.rest("POST", tasks, card(f"rest{n}", "t1")))
    figures["REST: get a task (ms)"] = median_ms(lambda n: scratch.rest("GET", f"{tasks}/t{n % size}"))
    figures["REST: list 25 ready tasks (ms)"] = median_ms(lambda _: scratch.rest("GET", f"{tasks}?ready&limit=25"))
    figures["MCP: list_tasks (ms)"] = median_ms(lambda _: scratch.tool("list_tasks"))
    figures["MCP: create_task (ms)"] = median_ms(lambda n: scratch.tool("create_task", task=card(f"mcp{n}")))
    figures |= measure_hook(scratch)

    scratch.run(BINARY, "stop")
    figures["Daemon start (ms)"] = median_ms(lambda _: scratch.run(BINARY, "url"), 1)
    scratch.connect()
    pid = json.loads(scratch.rest("GET", "/status"))["pid"]
    time.sleep(IDLE_SECONDS)
    before = cpu_ms(pid)
    time.sleep(IDLE_SECONDS)
    figures[f"Idle daemon: CPU in {IDLE_SECONDS} s (ms)"] = cpu_ms(pid) - before
    figures["Idle daemon: resident (MB)"] = resident_mb(pid)
    scratch.connect()
    figures["First write after a start (ms)"] = median_ms(lambda _: scratch.rest("POST", tasks, card("first")), 1)
    figures["Daemon after that write: resident (MB)"] = resident_mb(pid)
    return figures


def main() -> None:
    columns = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            scratch = Scratch(Path(folder))
            try:
                columns.append(measure(scratch, size))
            finally:
                scratch.bridge.communicate()
                scratch.run(BINARY, "stop")
    print("| | " + " | ".join(f"{size:,} tasks" for size in SIZES) + " |\n|---" + "|---:" * len(SIZES) + "|")
    for name in columns[0]:
        print(f"| {name} | " + " | ".join(f"{column[name]:.2f}" for column in columns) + " |")


if __name__ == "__main__":
    main()
