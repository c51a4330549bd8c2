#!/usr/bin/env python3
"""Measures what the pool of worktrees saves on a large repository. Usage: scripts/bench-pool.py [BINARY]

It works in a scratch repository with a HOME of its own, and prints the table in docs/worktrees.md.
"""
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

BINARY = os.path.abspath(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent.parent / "build/release/agentd")
TRACKED = 50_000
INSTALLED = 20_000
TASKS = 4


def write_files(folder: Path, count: int) -> None:
    for number in range(count):
        file = folder / f"part{number // 50}" / f"file{number}.js"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"export const value{number} = {number};\n" * 100)


def measure(folder: Path) -> None:
    root = folder / "repo"
    env = {"HOME": str(folder), "PATH": os.environ["PATH"]}

    def run(*arguments: str) -> None:
        subprocess.run(arguments, cwd=root, env=env, check=True, capture_output=True)

    write_files(root / "src", TRACKED)
    write_files(folder / "node_modules", INSTALLED)
    with tarfile.open(root / "packages.tgz", "w:gz", compresslevel=1) as archive:
        archive.add(folder / "node_modules", "node_modules")
    (root / ".gitignore").write_text("node_modules/\n")
    run("git", "init", "--quiet")
    run("git", "add", "--all")
    run("git", "-c", "gc.auto=0", "-c", "user.name=Bench", "-c", "user.email=bench@localhost", "commit", "-m", "Start")
    run("git", "repack", "-ad", "--window=0")

    tasks = [{"id": f"t{n}", "command": f"echo >> src/part{n}/file{n * 50}.js", "allowed_paths": ["src/**"]} for n in range(TASKS)]
    (folder / "run.json").write_text(json.dumps({"task": "Measure", "setup": "tar xf packages.tgz --no-same-owner", "tasks": tasks}))
    config = folder / ".config/agentd/config.yaml"
    config.parent.mkdir(parents=True)
    print("| | Time for a task | The daemon's peak memory |\n|---|---|---|")
    for label, pool_size in (("No pool", 0), ("The first run with a pool", 4), ("A later run", 4)):
        config.write_text(f"pool_size: {pool_size}\n")
        started = time.perf_counter()
        run(BINARY, "run", str(folder / "run.json"))
        seconds = (time.perf_counter() - started) / TASKS
        pid = json.loads((root / ".codex-multi-agent/daemon.json").read_text())["pid"]
        peak_kb = int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])
        print(f"| {label} | {seconds:.1f} s | {peak_kb / 1000:.0f} MB |", flush=True)
        if pool_size == 0:
            run(BINARY, "gc")
        run(BINARY, "stop")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch))
