"""What every section is given, and how it takes samples."""
import statistics
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent

Sampler = Callable[[], float]


@dataclass(frozen=True)
class Bench:
    binary: Path
    tools: Path
    peers: Path | None
    scratch: Path
    quick: bool

    def folder(self) -> Path:
        """A new one, which lasts until the command ends."""
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def alternate(self, samplers: Mapping[str, Sampler], rounds: int = 10) -> dict[str, float]:
        """The median of each. They take turns, so that a noisy moment hits them all."""
        turns = [{name: sample() for name, sample in samplers.items()} for _ in range(self.scaled(rounds))]
        return {name: statistics.median(turn[name] for turn in turns) for name in samplers}

    def scaled(self, count: int) -> int:
        return max(1, count // 5) if self.quick else count


def median_of(times: int, sample: Sampler) -> Sampler:
    return lambda: statistics.median(sample() for _ in range(times))


def elapsed_ms(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def require(condition: object, problem: object) -> None:
    """A fast wrong answer is no result."""
    if not condition:
        raise RuntimeError(str(problem)[:1000])
