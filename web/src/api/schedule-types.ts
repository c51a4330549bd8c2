import type { RunStatus } from './types';

export const timings = ['cron', 'every', 'at'] as const;
export type Timing = (typeof timings)[number];

export interface Firing {
  id: number;
  fired_at: string;
  manual: boolean;
  /** The further due times that it stands for. */
  missed: number;
  /** Empty if none was started. */
  run: string;
  changed: boolean;
  reason: string;
  status: RunStatus | 'queued' | 'skipped' | 'not_started' | 'deleted';
}

/** One of the timings is set, and either `request` or `run_file`. */
export interface Schedule extends Record<Timing, string> {
  name: string;
  title: string;
  enabled: boolean;
  timezone: string;
  request: string;
  run_file: string;
  agent: string;
  studio: string;
  workspace: '' | 'branch' | 'folder';
  base: string;
  yes: boolean;
  overlap: 'skip' | 'queue';
  by_agent: boolean;
  /** Null if it is paused or done. */
  next_at: string | null;
  next_local: string | null;
  last: Firing | null;
}

export interface ScheduleTimes {
  timezone: string;
  times: { at: string; local: string }[];
}
