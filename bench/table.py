"""The table of figures."""
import os
import platform
import re
from dataclasses import dataclass, field
from pathlib import Path

HEAD = "| Work | agentd | Peer or limit | Target | Result |\n|---|---:|---|---|---|"


def amount(value: float, unit: str) -> str:
    digits = 0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2
    return f"{value:,.{digits}f} {unit}"


@dataclass
class Row:
    work: str
    value: float
    unit: str
    beside: dict[str, float] = field(default_factory=dict)
    """Peers and limits by name, in the same unit."""
    target: str = ""
    met: bool | None = None
    """None for a figure that has no target."""

    def markdown(self) -> str:
        beside = "; ".join(f"{name} {amount(value, self.unit)}" for name, value in self.beside.items())
        result = {None: "", True: "met", False: "**missed**"}[self.met]
        return f"| {self.work} | {amount(self.value, self.unit)} | {beside} | {self.target} | {result} |"


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}, {system}, load {os.getloadavg()[1]:.1f}"
