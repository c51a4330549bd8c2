// Every page and tab. A line here gives a view its link, its shortcut and its place in the palette.
import {
  FileDiff,
  FileText,
  List,
  type LucideIcon,
  MessageSquare,
  Plus,
  Settings,
  ShieldCheck,
  SquareKanban,
  SquareTerminal,
} from 'lucide-preact';
import type { ComponentType } from 'preact';

import type { Attempt, Run, TaskDetail } from '../api/types';
import { words as viewWords } from '../strings/delivery';
import { words as runWords } from '../strings/run';
import { words as shellWords } from '../strings/shell';
import { lazy } from '../ui/lazy';
import { Board } from './board';
import { RunsPage } from './runs';

export interface RunProps {
  run: Run;
}

export interface TaskProps extends RunProps {
  task: TaskDetail;
  /** The one that is chosen, by default the last. Undefined before the first. */
  attempt: Attempt | undefined;
}

interface Entry<Props> {
  /** Its part of the address. */
  id: string;
  label: () => string;
  icon: LucideIcon;
  View: ComponentType<Props>;
}

export const pages: (Entry<object> & { keys: string })[] = [
  { id: 'runs', label: () => shellWords.allRuns, icon: List, keys: 'g r', View: RunsPage },
  {
    id: 'new',
    label: () => viewWords.newRun,
    icon: Plus,
    keys: 'c',
    View: lazy(async () => (await import('./create/new-run')).NewRunPage),
  },
  {
    id: 'settings',
    label: () => viewWords.settings,
    icon: Settings,
    keys: 'g s',
    View: lazy(async () => (await import('./settings')).SettingsPage),
  },
];

/** With `overview`, the gates are shown in full above the view. */
export const runTabs: (Entry<RunProps> & { overview?: boolean })[] = [
  { id: 'board', label: () => runWords.board, icon: SquareKanban, overview: true, View: Board },
  {
    id: 'changes',
    label: () => viewWords.changes,
    icon: FileDiff,
    View: lazy(async () => (await import('./review/review')).Review),
  },
  {
    id: 'findings',
    label: () => viewWords.findings,
    icon: MessageSquare,
    View: lazy(async () => (await import('./review/findings-tab')).FindingsTab),
  },
  {
    id: 'audit',
    label: () => viewWords.audit,
    icon: ShieldCheck,
    View: lazy(async () => (await import('./audit/audit')).AuditTab),
  },
  {
    id: 'report',
    label: () => viewWords.report,
    icon: FileText,
    View: lazy(async () => (await import('./report')).ReportTab),
  },
];

export const taskTabs: Entry<TaskProps>[] = [
  {
    id: 'diff',
    label: () => viewWords.changes,
    icon: FileDiff,
    View: lazy(async () => (await import('./review/attempt-diff')).AttemptDiff),
  },
  {
    id: 'prompt',
    label: () => viewWords.prompt,
    icon: SquareTerminal,
    View: lazy(async () => (await import('./prompt')).PromptTab),
  },
];
