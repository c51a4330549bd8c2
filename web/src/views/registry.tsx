// Every page and tab. A line here gives a view its link, its shortcut and its place in the palette.
import { List, type LucideIcon, SquareKanban } from 'lucide-preact';
import type { ComponentType } from 'preact';

import type { Attempt, Run, TaskDetail } from '../api/types';
import type { Command } from '../state/commands';
import { words as runWords } from '../strings/run';
import { words as shellWords } from '../strings/shell';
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
];

/** With `overview`, the gates are shown in full above the view. */
export const runTabs: (Entry<RunProps> & { overview?: boolean })[] = [
  { id: 'board', label: () => runWords.board, icon: SquareKanban, overview: true, View: Board },
];

export const taskTabs: Entry<TaskProps>[] = [];

/** Each is false while the run does not allow it. */
export const deliveryActions: (run: Run) => { land?: Command | false; addTask?: Command | false } = () => ({});
