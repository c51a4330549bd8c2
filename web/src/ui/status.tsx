import {
  CircleCheck,
  CircleDashed,
  CircleDot,
  CircleExclamationPoint,
  CircleMinus,
  CirclePause,
  CircleSlash,
  CircleX,
  LoaderCircle,
  type LucideIcon,
} from 'lucide-preact';
import type { ComponentChildren } from 'preact';

import type { Run, Status } from '../api/types';
import { common } from '../strings/common';

export type Tone = 'neutral' | 'active' | 'good' | 'warning' | 'bad';

const looks: Record<Status, { icon: LucideIcon; tone: Tone }> = {
  pending: { icon: CircleDashed, tone: 'neutral' },
  running: { icon: LoaderCircle, tone: 'active' },
  waiting: { icon: CircleDot, tone: 'warning' },
  paused: { icon: CirclePause, tone: 'warning' },
  completed: { icon: CircleCheck, tone: 'good' },
  passed: { icon: CircleCheck, tone: 'good' },
  blocked: { icon: CircleMinus, tone: 'warning' },
  failed: { icon: CircleX, tone: 'bad' },
  cancelled: { icon: CircleSlash, tone: 'neutral' },
  interrupted: { icon: CirclePause, tone: 'neutral' },
  not_run: { icon: CircleDashed, tone: 'neutral' },
};

export const toneOf = (status: Status) => looks[status].tone;

export function statusOfRun(run: Run): Status {
  if (run.ended_at) return run.status;
  return run.paused ? 'paused' : run.queued_behind ? 'pending' : run.status;
}

/** A decoration: the words beside it say the same. */
export function Icon({ of: Drawing, tone }: { of: LucideIcon; tone?: Tone }) {
  return <Drawing class={tone ? `icon tone-${tone}` : 'icon'} aria-hidden="true" />;
}

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge tone-${tone}`}>{children}</span>;
}

interface Props {
  status: Status;
  /** In place of the status's own. */
  tone?: Tone;
}

/** Spinners step together, so a screen without a GPU is drawn a dozen times a second for them, not at every frame. */
function joinOthers({ currentTarget }: { currentTarget: Element }) {
  for (const animation of currentTarget.getAnimations()) animation.startTime = 0;
}

export function StatusIcon({ status, tone = toneOf(status) }: Props) {
  const icon = (
    <Icon of={status === 'passed' && tone === 'warning' ? CircleExclamationPoint : looks[status].icon} tone={tone} />
  );
  if (status !== 'running') return icon;
  // Browsers turn an HTML element without painting again, but not an SVG one.
  return (
    <span class="spinning" onAnimationStart={joinOthers}>
      {icon}
    </span>
  );
}

export function StatusBadge({ status, tone = toneOf(status), label }: Props & { label?: string }) {
  return (
    <Badge tone={tone}>
      <StatusIcon status={status} tone={tone} />
      {label ?? common.status[status]}
    </Badge>
  );
}
