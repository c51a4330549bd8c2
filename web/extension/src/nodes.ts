// The rows of the tree. Labels and tooltips are plain strings, which the editor never reads as Markdown.
import * as vscode from 'vscode';

import type { Approval, Run, RunStatus, Task, TaskStatus } from '../../src/api/types';
import { routeOf } from './documents';
import type { PlacedFinding } from './places';
import { describeFinding } from './problems';
import type { Repository } from './repository';
import { describeRequest, isYesOrNo, keyOf, oneLine } from './wording';

const mostTasks = 500;
const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

export interface Node {
  repository: Repository;
  item: vscode.TreeItem;
  /** Its page in the panel. */
  page?: string[];
  run?: string;
  task?: string;
  approval?: Approval;
  finding?: PlacedFinding;
  children?: () => Node[] | Promise<Node[]>;
}

const icon = (name: string, colour?: string) =>
  new vscode.ThemeIcon(name, colour ? new vscode.ThemeColor(colour) : undefined);

const statusIcons: Record<RunStatus | TaskStatus, vscode.ThemeIcon> = {
  pending: icon('circle-large-outline'),
  running: icon('sync~spin', 'charts.blue'),
  waiting: icon('watch', 'list.warningForeground'),
  blocked: icon('debug-pause', 'list.warningForeground'),
  completed: icon('pass', 'testing.iconPassed'),
  failed: icon('error', 'testing.iconFailed'),
  cancelled: icon('circle-slash'),
};

const joined = (separator: string, ...parts: (string | false)[]) => parts.filter(Boolean).join(separator);

/** The manifest's menus offer each command that is named in a row's context. */
const offering = (...commands: (string | false)[]) => joined(' ', 'open', ...commands);

function node(key: string, item: vscode.TreeItem, rest: Omit<Node, 'item'>, onClick?: string) {
  const made: Node = { ...rest, item };
  item.id = `${rest.repository.daemon.location.checkout} ${key}`;
  if (onClick) item.command = { command: onClick, title: 'Open', arguments: [made] };
  return made;
}

const moreNode = (repository: Repository, label: string, page: string[]) =>
  node(`more ${page.join('/')}`, { label, iconPath: icon('ellipsis') }, { repository, page }, 'agentd.open');

function approvalNode(repository: Repository, approval: Approval) {
  const text = describeRequest(approval);
  const item = {
    label: text,
    description: approval.run_id,
    tooltip: text,
    iconPath: icon('bell-dot', 'list.warningForeground'),
    contextValue: offering(isYesOrNo(approval) && 'approve deny'),
  };
  return node(`approval ${keyOf(approval)}`, item, { repository, approval, page: ['inbox'] }, 'agentd.open');
}

function findingNode(repository: Repository, run: string, finding: PlacedFinding) {
  const { id, severity, title, file, line, place } = finding;
  const item = {
    label: `${severity}: ${oneLine(title)}`,
    description: joined(':', oneLine(file), line > 0 && String(place?.line ?? line)),
    tooltip: describeFinding(finding),
    iconPath: icon('comment', severity <= 'P1' ? 'list.errorForeground' : 'list.warningForeground'),
    contextValue: offering('resolve', 'dismiss'),
  };
  return node(`finding ${run}/${id}`, item, { repository, run, finding, page: ['runs', run, 'findings'] }, 'agentd.reveal');
}

function taskNode(repository: Repository, run: Run, task: Task) {
  const { id, title, role, status, phase, reason, attempts } = task;
  const isOpen = status === 'pending' || status === 'running';
  const isRedoable = !isOpen && !run.landing && phase !== 'dependency' && phase !== 'deciding';
  const item = {
    label: id,
    description: joined(' · ', status === 'running' ? phase || status : status, role, attempts > 1 && `attempt ${attempts}`),
    tooltip: joined('\n', title || id, reason),
    iconPath: statusIcons[status],
    contextValue: offering(attempts > 0 && 'log diff', isOpen && 'cancel', isRedoable && 'retry'),
  };
  const page = ['runs', run.id, 'tasks', id];
  return node(`task ${run.id}/${id}`, item, { repository, run: run.id, task: id, page }, 'agentd.open');
}

function runNode(repository: Repository, run: Run) {
  const { id, title, status, reason, counts } = run;
  const page = ['runs', id];
  const isOpen = status === 'running' || status === 'waiting';
  const isStuck = status === 'failed' || status === 'cancelled' || counts.failed > 0;
  const state = run.landing ? 'landed' : run.paused ? 'paused' : status;
  const item = {
    label: `${id} ${oneLine(title)}`,
    description: `${state} · ${counts.completed}/${counts.total}`,
    tooltip: joined('\n', title, reason || state),
    iconPath: statusIcons[status],
    collapsibleState: isOpen || run === repository.runs[0] ? Expanded : Collapsed,
    contextValue: offering('diff', run.settings.verify.length > 0 && 'log', isOpen && 'cancel', isStuck && 'retry'),
  };
  const children = async () => {
    const tasks = await repository.daemon.client.list<Task>(`${routeOf(id)}/tasks`, mostTasks);
    return [
      ...tasks.items.map((task) => taskNode(repository, run, task)),
      ...(tasks.next_cursor ? [moreNode(repository, 'More tasks', page)] : []),
      ...(repository.findings.get(id) ?? []).map((finding) => findingNode(repository, id, finding)),
    ];
  };
  return node(`run ${id}`, item, { repository, run: id, page, children });
}

export const contentsOf = (repository: Repository) => [
  ...repository.approvals.map((approval) => approvalNode(repository, approval)),
  ...repository.runs.map((run) => runNode(repository, run)),
  ...(repository.hasOlderRuns ? [moreNode(repository, 'Older runs', ['runs'])] : []),
];

/** For a window with several. */
export function repositoryNode(repository: Repository) {
  const isRunning = !!repository.daemon.connection;
  const item = {
    label: repository.name,
    description: isRunning ? '' : 'not running',
    iconPath: icon('repo'),
    collapsibleState: isRunning ? Expanded : None,
    contextValue: offering(),
  };
  return node(`repository ${String(isRunning)}`, item, { repository, children: () => contentsOf(repository) });
}
