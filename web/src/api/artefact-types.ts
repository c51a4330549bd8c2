import type { AttemptStatus, Page } from './types';

export interface Artefact {
  path: string;
  size: number;
  /** Whether it is a symbolic link. */
  link: boolean;
}

export interface Artefacts extends Page<Artefact> {
  tree: string;
  total: number;
  bytes: number;
  /** What a preview would open, or "". */
  page: string;
  /** Attempts whose work is in no result. */
  unmerged: { task: string; attempt: number; status: AttemptStatus }[];
}

export interface SandboxCommand {
  id: string;
  command: string;
  status: 'running' | 'passed' | 'failed' | 'timed_out' | 'stopped' | 'interrupted';
  reason: string;
  /** Empty for the run's own files. */
  task: string;
  sandbox: string;
  /** Empty unless it is running and listens on its port. */
  url: string;
}

export interface PagePreview {
  url: string;
  page: string;
}
