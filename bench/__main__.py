"""Measures agentd beside its peers and the machine's bare limits. Exits with 1 if a target is missed."""
import argparse
import contextlib
import dataclasses
import importlib
import json
import os
import pkgutil
import socket
import sys
import tempfile
import time
import traceback
from pathlib import Path
from types import ModuleType

from bench import sections
from bench.harness import CHECKOUT, Bench
from bench.table import HEAD, Row, machine


def find_sections() -> dict[str, ModuleType]:
    found = {name: importlib.import_module(f"{sections.__name__}.{name}") for _, name, _ in pkgutil.iter_modules(sections.__path__)}
    return dict(sorted(found.items(), key=lambda entry: int(entry[1].POSITION)))


def parse_options(known: dict[str, ModuleType]) -> argparse.Namespace:
    usual = [name for name, module in known.items() if getattr(module, "BY_DEFAULT", True)]
    listing = [f"  {name:10}{' ' if name in usual else '*'} {str(module.__doc__).splitlines()[0]}" for name, module in known.items()]
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
                                     epilog="\n".join(["sections (* only when named):", *listing]))
    parser.add_argument("sections", nargs="*", default=usual, metavar="SECTION")
    parser.add_argument("--binary", type=Path, default=CHECKOUT / "build/release/agentd", help="the agentd to measure")
    parser.add_argument("--tools", type=Path, default=CHECKOUT / "build/release/bench", help="the folder of bare_server and load_client")
    parser.add_argument("--peers", type=Path, help="the folder that the peers are installed in")
    parser.add_argument("--no-peers", dest="peers", action="store_const", const=None, help="leave out the peers, and the targets set by them")
    parser.add_argument("--quick", action="store_true", help="take a fifth of the samples")
    parser.add_argument("--scratch", type=Path, default="/var/tmp", help="a folder on the disk to measure (default: %(default)s)")
    parser.add_argument("--json", type=Path, default=CHECKOUT / "build/bench.json", help="where the figures go (default: build/bench.json)")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(known):
        parser.error(f"there is no section {min(unknown)}; choose from {', '.join(known)}")
    return options


def leave_the_network() -> None:
    """Starts again in a namespace with only loopback, so that no peer can call home."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
        os.execvp("unshare", [*unshare, "sh", "-c", 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"', "sh", *sys.orig_argv])


def main() -> int:
    known = find_sections()
    options = parse_options(known)
    leave_the_network()
    started = time.monotonic()
    rows: list[tuple[str, Row]] = []
    failed = []
    print(HEAD, flush=True)
    with tempfile.TemporaryDirectory(prefix="agentd-bench-", dir=options.scratch) as folder:
        bench = Bench(options.binary.resolve(), options.tools.resolve(), options.peers and options.peers.resolve(), Path(folder), options.quick)
        for name in options.sections:
            try:
                with contextlib.closing(known[name].measure(bench)) as measured:
                    for row in measured:
                        rows.append((name, row))
                        print(row.markdown(), flush=True)
            except Exception:  # The other sections still give their figures.
                traceback.print_exc()
                failed.append(name)
                print(f"| Section `{name}` | | | | **failed** |", flush=True)
    results = [row.met for _, row in rows if row.met is not None]
    verdict = f" {sum(results)} of {len(results)} targets met." if results else ""
    print(f"\nMeasured in {time.monotonic() - started:.0f} s on {machine()}.{verdict}")
    figures = [{"section": name, **dataclasses.asdict(row)} for name, row in rows]
    options.json.parent.mkdir(parents=True, exist_ok=True)
    options.json.write_text(json.dumps({"machine": machine(), "failed": failed, "rows": figures}, indent=2) + "\n")
    return 0 if all(results) and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
