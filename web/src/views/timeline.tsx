import './timeline.css';

import { ChartGantt } from 'lucide-preact';

import { durationOf, endOf, startOf } from '../api/attempt-times';
import type { AttemptSummary } from '../api/types';
import { useAttempts } from '../state/attempts';
import { useNow } from '../state/clock';
import { taskLink } from '../state/route';
import { common } from '../strings/common';
import { formatClock, formatDuration } from '../strings/format';
import { words } from '../strings/tasks';
import { Empty, Missing } from '../ui/blocks';
import { StatusIcon, toneOf } from '../ui/status';
import { VirtualList } from '../ui/virtual-list';
import type { RunProps } from './registry';
import { costOfAttempt, costOfRun, tokensOfAttempt, tokensOfRun } from './spend';
import { agentOf } from './task-facts';
import { placed, ticks, timeScale } from './time-scale';

const keyOf = (attempt: AttemptSummary) => `${attempt.task_id} ${attempt.number}`;

export function Timeline({ run }: RunProps) {
  const live = useAttempts(run.id);
  const now = useNow(run.counts.running > 0);
  const attempts = live.value;
  if (!attempts) return <Missing live={live} />;
  if (attempts.length === 0) return <Empty icon={ChartGantt} title={words.noAttempts} help={words.noAttemptsHelp} />;

  const scale = timeScale(attempts.map((attempt) => ({ start: startOf(attempt), end: endOf(attempt, now) })));
  const row = (attempt: AttemptSummary) => (
    <a
      class="timeline-row"
      href={taskLink(run.id, attempt.task_id, undefined, { attempt: attempt.number })}
      data-attempt={keyOf(attempt)}
      data-item
    >
      <span class="row">
        <StatusIcon status={attempt.status} />
        <span class="one-line">
          {attempt.task_id}
          {attempt.number > 1 && <span class="muted"> #{attempt.number}</span>}
        </span>
        <span class="unseen">{common.status[attempt.status]}</span>
        <span class="timeline-agent small muted one-line wide-only">{agentOf(attempt)}</span>
      </span>
      <span
        class="track"
        title={`${formatClock(attempt.started_at)} · ${common.status[attempt.status]} ${attempt.code}`}
      >
        {scale.breaks.map((span) => (
          <span class="track-break" style={placed(span)} />
        ))}
        <span
          class={`bar tone-${toneOf(attempt.status)}`}
          style={placed({ start: scale.shareOf(startOf(attempt)), end: scale.shareOf(endOf(attempt, now)) })}
        />
      </span>
      <span>{formatDuration(durationOf(attempt, now))}</span>
      <span>{tokensOfAttempt(attempt)}</span>
      <span>{costOfAttempt(attempt)}</span>
    </a>
  );
  return (
    <div class="timeline fill">
      <div class="timeline-row timeline-edge small muted">
        <span>{words.task}</span>
        <span class="ticks">
          {ticks.map((share) => (
            <span>{formatClock(scale.timeAt(share))}</span>
          ))}
        </span>
        <span>{words.time}</span>
        <span>{words.tokens}</span>
        <span>{words.cost}</span>
      </div>
      <VirtualList label={words.attempts} items={attempts} estimate={34} keyOf={keyOf}>
        {row}
      </VirtualList>
      <div class="timeline-row timeline-edge timeline-total">
        <span>{words.total(attempts.length)}</span>
        <span class="ticks" />
        <span>{formatDuration(attempts.reduce((sum, attempt) => sum + durationOf(attempt, now), 0))}</span>
        <span>{tokensOfRun(run)}</span>
        <span>{costOfRun(run)}</span>
      </div>
    </div>
  );
}
