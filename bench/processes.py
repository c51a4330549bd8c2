"""What a process costs, from /proc."""
import re
from pathlib import Path


def memory_mb(pid: int, measure: str = "VmRSS") -> float:
    """VmRSS is what is resident now, and VmHWM its peak."""
    return int(re.findall(rf"{measure}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e6


def cpu_ms(pid: int) -> float:
    """Of the threads that it has now."""
    return sum(int((task / "schedstat").read_text().split()[0]) for task in Path(f"/proc/{pid}/task").iterdir()) / 1e6
