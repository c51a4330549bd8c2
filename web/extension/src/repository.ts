// What the editor shows of one repository, kept current by the daemon's events.
import { EventEmitter } from 'node:events';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import type { Approval, DaemonEvent, Run } from '../../src/api/types';
import type { Daemon } from './daemon';
import { openFindings, type PlacedFinding } from './places';

const mostRuns = 30;
/** Events come in bursts, and one reading serves a whole burst. */
const gatherMs = 200;
const shownEvents = /^(run|task|approval|finding)\./;
const movesFindings = /^(finding\.|run\.(landed|created))/;

export class Repository extends EventEmitter<{ changed: []; trouble: [unknown] }> {
  /** The newest ones. */
  runs: Run[] = [];
  hasOlderRuns = false;
  approvals: Approval[] = [];
  /** The open ones, by run. */
  findings = new Map<string, PlacedFinding[]>();
  readonly name: string;
  /** The runs whose findings need no new reading. */
  private readonly settled = new Set<string>();
  private isStale = false;
  private isReading = false;

  constructor(readonly daemon: Daemon) {
    super();
    this.name = basename(daemon.location.checkout);
    for (const change of ['connected', 'disconnected'] as const) {
      daemon.on(change, () => {
        this.reload();
      });
    }
    daemon.on('events', (events) => {
      this.hear(events);
    });
    daemon.on('trouble', (error) => this.emit('trouble', error));
  }

  reload() {
    this.settled.clear();
    void this.update();
  }

  /** For when the checkout's files may have changed. */
  placeFindingsAgain() {
    for (const [run, findings] of this.findings) {
      if (findings.length === 0) continue;
      this.settled.delete(run);
      void this.update();
    }
  }

  dispose() {
    this.removeAllListeners();
    this.daemon.dispose();
  }

  private hear(events: DaemonEvent[]) {
    for (const { type, run } of events) {
      if (movesFindings.test(type)) this.settled.delete(run ?? '');
      if (shownEvents.test(type)) void this.update();
    }
  }

  private async update() {
    this.isStale = true;
    if (this.isReading) return;
    this.isReading = true;
    while (this.isStale) {
      await sleep(gatherMs);
      this.isStale = false;
      await this.read().catch((error: unknown) => {
        this.settled.clear();
        if (this.daemon.connection) this.emit('trouble', error);
      });
      this.emit('changed');
    }
    this.isReading = false;
  }

  private async read() {
    const client = this.daemon.connection?.client;
    const page = await client?.list<Run>('/runs', mostRuns);
    this.runs = page?.items ?? [];
    this.hasOlderRuns = !!page?.next_cursor;
    this.approvals = (await client?.all<Approval>('/approvals')) ?? [];
    const findings = new Map<string, PlacedFinding[]>();
    for (const run of this.runs.filter(({ status }) => status !== 'cancelled')) {
      const known = this.settled.has(run.id) ? this.findings.get(run.id) : undefined;
      this.settled.add(run.id);
      if (client) findings.set(run.id, known ?? (await openFindings(client, run, this.daemon.location.checkout)));
    }
    this.findings = findings;
  }
}
