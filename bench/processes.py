"""What a process costs."""
import re
import time
from pathlib import Path


def memory_mb(pid: int, measure: str = "VmRSS") -> float:
    """VmRSS is what is resident now, and VmHWM its peak."""
    return int(re.findall(rf"{measure}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e6


def cpu_ms(pid: int) -> float:
    """Unlike the figures in /proc, it is exact and counts threads that have ended."""
    clock = ~pid << 3 | 2  # What clock_getcpuclockid gives, which Python lacks.
    return time.clock_gettime(clock) * 1000
