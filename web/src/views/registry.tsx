// Every page and tab. A line here gives a view its link, its shortcut and its place in the palette.
import {
  Activity as Pulse,
  BookSearch,
  Bot,
  Brain,
  CalendarClock,
  ChartColumn,
  ChartGantt,
  ClipboardCheck,
  FileDiff,
  FileText,
  FlaskConical,
  FolderOpen,
  Gauge,
  Inbox as Tray,
  KeyRound,
  List,
  ListTree,
  type LucideIcon,
  MessageCircle,
  MessageSquare,
  Plus,
  Puzzle,
  Settings,
  ShieldCheck,
  Sparkles,
  SquareKanban,
  SquareTerminal,
  Users,
  Workflow,
} from 'lucide-preact';
import type { ComponentType } from 'preact';

import type { Attempt, Run, TaskDetail } from '../api/types';
import { words as askWords } from '../strings/ask';
import { words as viewWords } from '../strings/delivery';
import { words as inboxWords } from '../strings/inbox';
import { words as runWords } from '../strings/run';
import { words as shellWords } from '../strings/shell';
import { words as taskWords } from '../strings/task';
import { lazy } from '../ui/lazy';
import { Activity } from './activity';
import { AskPage } from './ask/ask-page';
import { AttemptResult } from './attempt-result';
import { Board } from './board';
import { RunChecks } from './checks';
import { Inbox } from './inbox';
import { RunsPage } from './runs';
import { Timeline } from './timeline';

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

/** A page that is `under` another is one of its tabs, and has no line in the sidebar. */
export const pages: (Entry<object> & { keys: string; under?: string })[] = [
  { id: 'ask', label: () => askWords.ask, icon: Sparkles, keys: 'a', View: AskPage },
  { id: 'inbox', label: () => inboxWords.title, icon: Tray, keys: 'g i', View: Inbox },
  { id: 'runs', label: () => shellWords.allRuns, icon: List, keys: 'g r', View: RunsPage },
  {
    id: 'new',
    label: () => viewWords.newRun,
    icon: Plus,
    keys: 'c',
    View: lazy(async () => (await import('./create/new-run')).NewRunPage),
  },
  {
    id: 'chat',
    label: () => shellWords.chat,
    icon: MessageCircle,
    keys: 'g c',
    View: lazy(async () => (await import('./chat/chat')).ChatPage),
  },
  {
    id: 'research',
    label: () => shellWords.research,
    icon: BookSearch,
    keys: 'g q',
    View: lazy(async () => (await import('./research/research-page')).ResearchPage),
  },
  {
    id: 'studios',
    label: () => shellWords.studios,
    icon: Users,
    keys: 'g t',
    View: lazy(async () => (await import('./studios/studios')).StudiosPage),
  },
  {
    id: 'schedules',
    label: () => shellWords.schedules,
    icon: CalendarClock,
    keys: 'g h',
    View: lazy(async () => (await import('./schedules/schedules')).SchedulesPage),
  },
  {
    id: 'evals',
    label: () => shellWords.evals,
    icon: Gauge,
    keys: 'g e',
    View: lazy(async () => (await import('./evals/evals')).EvalsPage),
  },
  {
    id: 'agents',
    label: () => shellWords.agents,
    icon: Bot,
    keys: 'g a',
    View: lazy(async () => (await import('./agents/agents')).AgentsPage),
  },
  {
    id: 'providers',
    label: () => shellWords.providers,
    icon: KeyRound,
    keys: 'g p',
    under: 'agents',
    View: lazy(async () => (await import('./agents/providers')).ProvidersPage),
  },
  {
    id: 'skills',
    label: () => shellWords.skills,
    icon: Puzzle,
    keys: 'g k',
    under: 'agents',
    View: lazy(async () => (await import('./agents/skills')).SkillsPage),
  },
  {
    id: 'memory',
    label: () => shellWords.memory,
    icon: Brain,
    keys: 'g m',
    under: 'agents',
    View: lazy(async () => (await import('./agents/memory')).MemoryPage),
  },
  {
    id: 'usage',
    label: () => shellWords.usage,
    icon: ChartColumn,
    keys: 'g u',
    under: 'agents',
    View: lazy(async () => (await import('./agents/usage')).UsagePage),
  },
  {
    id: 'settings',
    label: () => viewWords.settings,
    icon: Settings,
    keys: 'g s',
    View: lazy(async () => (await import('./settings')).SettingsPage),
  },
];

const artefacts = {
  id: 'artefacts',
  label: () => shellWords.artefacts,
  icon: FolderOpen,
  View: lazy(async () => (await import('./artefacts/artefacts')).ArtefactsTab),
};

const RequestTab = lazy(async () => (await import('./ask/request-tab')).RequestTab);
export const TraceTab = lazy(async () => (await import('./trace/trace')).TraceTab);

/** With `overview`, the gates are shown in full above the view. */
export const runTabs: (Entry<RunProps> & { overview?: boolean; shownFor?: (run: Run) => boolean })[] = [
  {
    id: 'request',
    label: () => shellWords.research,
    icon: BookSearch,
    shownFor: (run) => !!run.research,
    View: RequestTab,
  },
  {
    id: 'request',
    label: () => askWords.request,
    icon: Sparkles,
    shownFor: (run) => !run.research && (!!run.request || run.workspace === 'folder' || run.attachments.length > 0),
    View: RequestTab,
  },
  { id: 'board', label: () => runWords.board, icon: SquareKanban, overview: true, View: Board },
  {
    id: 'graph',
    label: () => runWords.graph,
    icon: Workflow,
    overview: true,
    View: lazy(async () => (await import('./graph')).Graph),
  },
  { id: 'timeline', label: () => runWords.timeline, icon: ChartGantt, overview: true, View: Timeline },
  { ...artefacts, shownFor: ({ workspace }) => workspace === 'folder' },
  { id: 'checks', label: () => runWords.checks, icon: FlaskConical, View: RunChecks },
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
  { ...artefacts, shownFor: ({ workspace }) => workspace !== 'folder' },
  { id: 'trace', label: () => shellWords.trace, icon: ListTree, View: TraceTab },
];

/** The first is the one that a run opens at. */
export const tabsOf = (run: Run) => runTabs.filter(({ shownFor }) => shownFor?.(run) ?? true);

/** With `besideCard`, the task's card and attempts are shown beside the view. */
export const taskTabs: (Entry<TaskProps> & { besideCard?: boolean })[] = [
  { id: 'activity', label: () => taskWords.activity, icon: Pulse, besideCard: true, View: Activity },
  { id: 'result', label: () => taskWords.result, icon: ClipboardCheck, besideCard: true, View: AttemptResult },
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
