"""Runs clang-tidy on the translation units that are, or include, the given files.

Usage, from the top of the checkout: tidy.py BUILD_FOLDER FILE...

A pass is remembered under a hash of everything that it depends on. The hash leaves out the checkout's own path, so
that every clone shares the cache. Failures are not remembered.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path.cwd()
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "agentd-lint"
JOBS = 2
# This version passes over system headers, which makes it three times as fast as 19.
# The compile commands are those of g++, which has warnings that clang does not know.
CLANG_TIDY = ["clang-tidy-22", "--quiet", "--config-file=.clang-tidy", "--extra-arg=-Wno-unknown-warning-option"]


def run(command, folder=ROOT):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)


@functools.cache
def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


class Unit:
    def __init__(self, entry):
        self.source = Path(entry["file"]).resolve()
        self.folder = Path(entry["directory"])
        self.command = shlex.split(entry["command"])
        output = self.command.index("-o")
        del self.command[output : output + 2]

    def inputs(self):
        """The source and every header that it includes, or None if it cannot be preprocessed."""
        listing = run([*self.command, "-M", "-MT", "unit"], self.folder)
        if listing.returncode != 0:
            return None
        names = re.split(r"(?<!\\)\s+", listing.stdout.replace("\\\n", " ").strip())[1:]
        paths = (re.sub(r"\\([ #])", r"\1", name).replace("$$", "$") for name in names)
        return [(self.folder / path).resolve() for path in paths]

    def cache_entry(self, inputs, linter):
        facts = [linter, *self.command, *(f"{path} {digest(path)}" for path in inputs)]
        portable = "\n".join(facts).replace(str(ROOT), "")
        return CACHE / hashlib.sha256(portable.encode()).hexdigest()


def check(unit, chosen, build, linter):
    inputs = unit.inputs()
    if inputs and chosen.isdisjoint(inputs):
        return "unaffected"
    entry = inputs and unit.cache_entry(inputs, linter)
    if entry and entry.exists():
        return "cached"
    result = run([*CLANG_TIDY, "-p", build, unit.source])
    if result.returncode != 0:
        print(f"{unit.source.relative_to(ROOT)} failed:\n{result.stdout}{result.stderr}", flush=True)
        return "failed"
    # A file that was saved meanwhile may not be the one that passed.
    if entry and all(digest(path) == digest.__wrapped__(path) for path in inputs if path.is_relative_to(ROOT)):
        entry.touch()
    return "passed"


def main(build, *files):
    chosen = {Path(file).resolve() for file in files}
    sources = {file for file in chosen if file.suffix == ".cpp"}
    units = [Unit(entry) for entry in json.loads(Path(build, "compile_commands.json").read_text())]
    unbuilt = sources - {unit.source for unit in units}
    for source in sorted(unbuilt):
        print(f"{source} is in no CMake target, so it cannot be checked")
    if chosen == sources:
        units = [unit for unit in units if unit.source in sources]
    else:
        units = [unit for unit in units if not unit.source.is_relative_to(ROOT / build)]

    CACHE.mkdir(parents=True, exist_ok=True)
    version = re.search(r"version \S+", run([CLANG_TIDY[0], "--version"]).stdout)[0]
    linter = " ".join([*CLANG_TIDY, version, digest(ROOT / ".clang-tidy")])
    with ThreadPoolExecutor(JOBS) as pool:
        outcomes = list(pool.map(lambda unit: check(unit, chosen, build, linter), units))
    print(", ".join(f"{outcome}: {outcomes.count(outcome)}" for outcome in ("passed", "cached", "failed")))
    return 1 if unbuilt or "failed" in outcomes else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
