"""Prints the functions that a bridge and a daemon run between starting and resting, as callgrind sees them."""
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from bench.harness import CHECKOUT, Bench
from bench.project import Project, card
from bench.stdio_client import StdioClient

BINARY = CHECKOUT / "build/release/agentd"


def exercise(valgrind: str, scratch: Path) -> list[Path]:
    """Returns the profiles, the bridge's first: the daemon shares most of its functions."""
    def traced(verb: str) -> list[str]:
        return [valgrind, "--quiet", "--tool=callgrind", "--demangle=no", "--compress-strings=no",
                f"--callgrind-out-file={scratch / verb}", str(BINARY), verb]

    with Project(Bench(BINARY, BINARY.parent, None, scratch, False)) as project:
        daemon = subprocess.Popen([*traced("serve"), "--idle-timeout=10m"], cwd=project.root, env=project.env, stdout=subprocess.PIPE)
        assert daemon.stdout
        daemon.stdout.readline()
        project.seed(10)
        with StdioClient(traced("mcp"), project.root, project.env) as bridge:
            bridge.ask("tools/list", {})
            bridge.call("list_tasks", {})
            bridge.call("create_task", {"task": card("new")})
            bridge.process.communicate()
    daemon.wait()
    return [scratch / "mcp", scratch / "serve"]


def names_by_function() -> dict[str, list[str]]:
    """A constructor has two names, and its section may be called after either."""
    by_address = defaultdict(list)
    for address, name in re.findall(r"^(\w+) [tTW] (_Z\S+)$", subprocess.check_output(["nm", BINARY], text=True), re.MULTILINE):
        by_address[address].append(name)
    return {name: names for names in by_address.values() for name in names}


def main() -> None:
    known = names_by_function()
    listed: set[str] = set()
    print("# Written by scripts/order-functions, for Layout.cmake.")
    with tempfile.TemporaryDirectory() as scratch:
        for profile in exercise(sys.argv[1], Path(scratch)):
            called = re.findall(r"^fn=([^\s']+)", profile.read_text(), re.MULTILINE)
            names = {name for function in called for name in known.get(function, [])}
            print(*sorted(names - listed), sep="\n")
            listed |= names


if __name__ == "__main__":
    main()
