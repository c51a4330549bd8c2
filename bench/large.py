"""A store of 100,000 tasks and 1,000,000 events."""
import contextlib
import functools
import sqlite3

from bench.harness import Bench, require
from bench.project import Project

TASK_COUNT = 100_000
EVENT_COUNT = 1_000_000


@functools.cache
def large_project(bench: Bench) -> Project:
    """Made once for all sections. Its daemon is not running."""
    with Project(bench) as project:
        project.seed(TASK_COUNT)
    with contextlib.closing(sqlite3.connect(project.database)) as database, database:
        # The log is filled with copies of the tasks' own events.
        while missing := EVENT_COUNT - (last := database.execute("SELECT max(seq) FROM events").fetchone()[0]):
            copied = database.execute(
                """INSERT INTO events (seq, run, type, record)
                   SELECT next, run, type, json_set(record, '$.seq', next)
                   FROM (SELECT *, ? + row_number() OVER () AS next FROM events WHERE type = 'task.created' LIMIT ?)""",
                [last, missing])
            require(copied.rowcount, "the tasks have no events")
    return project
