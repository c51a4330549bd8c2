"""The hook that a coding client runs before each tool call."""
import json
import re
import subprocess
import time
from collections.abc import Iterator

from bench.harness import Bench, elapsed_ms, median_of, require
from bench.project import TASKS, Project, card
from bench.table import Row

POSITION = 200
CALLS = {"an edit": ("Write", {"file_path": "api/a.js", "content": "x" * 10_000}), "a command": ("Bash", {"command": "npm test 2>&1 | tee api/log"})}


def launch_waiting_task(project: Project) -> dict[str, str]:
    """The environment in which the task's hooks would run."""
    command = 'echo "access $AGENTD_URL $AGENTD_TASK_TOKEN"; sleep 600'
    project.send("POST", "/api/v1/runs", {"task": "Hook", "tasks": [card("api", command=command)]})
    while True:
        time.sleep(0.1)
        state = project.rest("GET", f"{TASKS}/api")
        require(state["status"] in ("pending", "running"), state["reason"])
        log = project.send("GET", f"{TASKS}/api/log").decode() if state["phase"] == "working" else ""
        if access := re.search(r"access (http\S+) ([\w.-]+)", log):
            return {"AGENTD_URL": access[1], "AGENTD_TASK_TOKEN": access[2]}


def measure(bench: Bench) -> Iterator[Row]:
    with Project(bench) as project:
        project.connect()
        env = launch_waiting_task(project)
        for work, (tool, arguments) in CALLS.items():
            call = json.dumps({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments}).encode()
            allow = median_of(bench.scaled(200), lambda: elapsed_ms(lambda: subprocess.run([bench.binary, "hook"], input=call, env=env, check=True)))
            yield Row(f"`agentd hook` allows {work}, start to exit", allow(), "ms")
        project.agentd("cancel", "r1")
