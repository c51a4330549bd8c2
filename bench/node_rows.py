"""Sections that are written for Node, so that they can use the browser and the scripted models of the tests."""
import json
import os
import subprocess
from collections.abc import Iterator

from bench.harness import CHECKOUT, Bench, require
from bench.table import Row


def node_rows(bench: Bench, script: str, *arguments: int) -> Iterator[Row]:
    env = os.environ | {"AGENTD_BINARY": str(bench.binary), "TMPDIR": str(bench.scratch)}
    with subprocess.Popen(["node", CHECKOUT / "bench/node" / script, *map(str, arguments)], env=env, stdout=subprocess.PIPE) as process:
        assert process.stdout
        yield from (Row(**json.loads(line)) for line in process.stdout)
    require(process.returncode == 0, f"{script} exited with {process.returncode}")
