"""An event's way from its commit to 500 SSE clients."""
import http.client
import itertools
import json
import statistics
from collections.abc import Iterator

from bench.harness import Bench
from bench.limits import Server, bare_server, load
from bench.project import TASKS, Project, card
from bench.table import Row

POSITION = 60
CLIENTS = 500
EVENTS_IN_A_TURN = 40
BARE = "bare Beast"


def bytes_streamed_for_a_task(project: Project) -> int:
    connection = http.client.HTTPConnection("127.0.0.1", project.port)
    connection.request("GET", "/api/v1/events", headers={"Authorization": f"Bearer {project.token}"})
    with connection.getresponse() as stream:
        project.send("POST", TASKS, card("sample"))
        lines = itertools.takewhile(lambda line: not (line.startswith(b"data:") and b'"task.created"' in line), stream)
        return sum(map(len, lines))


def measure(bench: Bench) -> Iterator[Row]:
    turn = itertools.count()

    def p99_ms(server: Server, **fields: object) -> float:
        name = f"turn{next(turn)}n#"
        delays = load(bench, "events", server, TASKS, json.dumps(card(name, **fields)), f'"{name}"', CLIENTS, EVENTS_IN_A_TURN, f"{server.database}-shm")
        return statistics.quantiles(delays, n=100)[-1]

    with Project(bench) as project:
        project.seed(1000)
        padding = "x" * bytes_streamed_for_a_task(project)
        with bare_server(bench, project) as bare:
            times = bench.alternate({"own": lambda: p99_ms(project), BARE: lambda: p99_ms(bare, context=padding)})
    own = times.pop("own")
    yield Row(f"An event to {CLIENTS} SSE clients, p99 from the commit", own, "ms", times, "within twice bare Beast", own <= 2 * times[BARE])
