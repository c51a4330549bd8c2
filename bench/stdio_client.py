"""An MCP client with no thread and no queue. Its clock stops before it parses a reply."""
import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

from bench.harness import require

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}


class StdioClient(contextlib.AbstractContextManager["StdioClient"]):
    def __init__(self, command: list[str], folder: Path, env: dict[str, str]) -> None:
        self.last_id = 0
        started = time.perf_counter()
        self.process = subprocess.Popen(command, bufsize=1 << 20, cwd=folder, env=env, start_new_session=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        require("serverInfo" in self.ask("initialize", HELLO), f"{command} did not introduce itself")
        self.start_ms = (self.answered_at - started) * 1000
        self.send({"method": "notifications/initialized"})

    def __exit__(self, *_: object) -> None:
        try:
            self.process.communicate(timeout=0.3)
        except subprocess.TimeoutExpired:  # A peer may outlive its input.
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()

    def send(self, message: dict[str, Any]) -> float:
        assert self.process.stdin
        line = json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"
        sent_at = time.perf_counter()
        os.write(self.process.stdin.fileno(), line)
        return sent_at

    def ask(self, method: str, params: object) -> Any:
        assert self.process.stdout
        self.last_id += 1
        self.asked_at = self.send({"id": self.last_id, "method": method, "params": params})
        while line := self.process.stdout.readline():
            self.answered_at = time.perf_counter()
            message = json.loads(line) if line.startswith(b"{") else {}
            if "method" not in message and message.get("id") == self.last_id:
                require("result" in message and not message["result"].get("isError"), line)
                return message["result"]
        raise RuntimeError(f"{self.process.args!r} ended during {method}")

    def call(self, tool: str, arguments: object) -> str:
        """The text of the tool's answer."""
        return "".join(part["text"] for part in self.ask("tools/call", {"name": tool, "arguments": arguments})["content"])

    def call_ms(self, tool: str, arguments: object, expected: str) -> float:
        text = self.call(tool, arguments)
        require(expected in text, f"{tool} did not answer with {expected}: {text}")
        return (self.answered_at - self.asked_at) * 1000
