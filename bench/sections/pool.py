"""What the pool of worktrees saves on 50,000 files."""
import json
import tarfile
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Bench, elapsed_ms
from bench.processes import memory_mb
from bench.project import Project
from bench.table import Row

POSITION = 320
BY_DEFAULT = False
TRACKED = 50_000
INSTALLED = 20_000
TASKS = 4


def write_files(folder: Path, count: int) -> None:
    for number in range(count):
        file = folder / f"part{number // 50}" / f"file{number}.js"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"export const value{number} = {number};\n" * 100)


def commit_files(bench: Bench, project: Project) -> None:
    write_files(project.root / "src", bench.scaled(TRACKED))
    write_files(project.home / "node_modules", bench.scaled(INSTALLED))
    with tarfile.open(project.root / "packages.tgz", "w:gz", compresslevel=1) as archive:
        archive.add(project.home / "node_modules", "node_modules")
    (project.root / ".gitignore").write_text("node_modules/\n")
    project.run("git", "add", "--all")
    project.run("git", "commit", "--quiet", "--message=Add the files")
    project.run("git", "repack", "-ad", "--window=0")


def measure(bench: Bench) -> Iterator[Row]:
    with Project(bench) as project:
        commit_files(bench, project)
        tasks = [{"id": f"t{n}", "command": f"echo >> src/part{n}/file{n * 50}.js", "allowed_paths": ["src/**"]} for n in range(TASKS)]
        run_file = project.home / "run.json"
        run_file.write_text(json.dumps({"task": "Measure", "setup": "tar xf packages.tgz --no-same-owner", "tasks": tasks}))
        config = project.home / ".config/agentd/config.yaml"
        config.parent.mkdir(parents=True, exist_ok=True)
        seconds, peaks = {}, {}
        for name, pool_size in (("no pool", 0), ("the pool's first run", 4), ("own", 4)):
            config.write_text(f"pool_size: {pool_size}\n")
            project.connect()
            seconds[name] = elapsed_ms(lambda: project.agentd("run", run_file)) / 1000 / TASKS
            peaks[name] = memory_mb(project.pid, "VmHWM")
            if pool_size == 0:
                project.agentd("gc")
            project.agentd("stop")
    yield Row(f"A task on {bench.scaled(TRACKED):,} files, with a warm pool", seconds.pop("own"), "s", seconds)
    yield Row("The daemon's peak memory in that run", peaks.pop("own"), "MB", peaks)
