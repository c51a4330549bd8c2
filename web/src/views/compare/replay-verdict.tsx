import { Columns2 } from 'lucide-preact';

import type { Replay, Status } from '../../api/types';
import { runLink } from '../../state/route';
import { words } from '../../strings/compare';
import { Button } from '../../ui/button';
import { StatusBadge } from '../../ui/status';
import type { RunProps } from '../registry';
import { FirstDivergence } from './difference';

const looks: Record<Replay['status'], Status> = {
  replaying: 'running',
  identical: 'passed',
  diverged: 'failed',
  live: 'waiting',
};

/** Whether a replay came out as its original did, and if not, where they part. */
export function ReplayVerdict({ run, replay }: RunProps & { replay: Replay }) {
  const { of, from, status, divergence } = replay;
  const isStopped = status === 'replaying' && run.status === 'cancelled';
  return (
    <section class="replay-verdict stack" aria-label={words.replay}>
      <div class="row wrap">
        <StatusBadge
          status={isStopped ? 'cancelled' : looks[status]}
          tone={status === 'live' ? 'active' : undefined}
          label={isStopped ? words.noVerdict : words.verdict[status]}
        />
        <p>
          {replay.from_bundle ? words.ofBundle(of) : words.replayOf(of)} {from && words.liveFrom(from)}
        </p>
        {/* A bundle's run id may be that of another run here. */}
        {!replay.from_bundle && (
          <Button icon={Columns2} href={runLink(of, 'compare', { with: run.id })}>
            {words.withOriginal}
          </Button>
        )}
      </div>
      {divergence && <FirstDivergence divergence={divergence} names={[words.recorded, words.replayed]} />}
    </section>
  );
}
