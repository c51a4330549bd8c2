import './task.css';

import { ArrowLeft, ChevronDown, ChevronUp } from 'lucide-preact';
import { useContext } from 'preact/hooks';

import { path } from '../api/client';
import type { TaskDetail } from '../api/types';
import { goTo, useCommands } from '../state/commands';
import { eventsOf, useLive } from '../state/live';
import { route, runLink, setQuery, taskLink } from '../state/route';
import { RunTasks, useTaskDetail } from '../state/tasks';
import { useApprovals } from '../state/workspace';
import { common } from '../strings/common';
import { inOwnLanguage } from '../strings/daemon';
import { words } from '../strings/task';
import { Missing, Notice } from '../ui/blocks';
import { CommandButton } from '../ui/button';
import { SelectField } from '../ui/fields';
import { Menu } from '../ui/menu';
import { StatusBadge, toneOf } from '../ui/status';
import { Tabs } from '../ui/tabs';
import { ApprovalCard } from './approval';
import { PageHeader } from './page-header';
import { type RunProps, type TaskProps, taskTabs } from './registry';
import { taskActions } from './task-actions';
import { TaskCard } from './task-card';
import { phaseOf, statusOf, titleOf } from './task-facts';

function WhyWaiting({ runId, id }: { runId: string; id: string }) {
  const why = useLive(
    (client) => client.get<{ why: string }>(path`/runs/${runId}/tasks/${id}/why`),
    eventsOf(runId, 'task.', 'run.'),
  ).value?.why;
  return why ? <Notice tone="neutral">{inOwnLanguage(why)}</Notice> : null;
}

/** What the task asks for, what it waits for, or why the attempt that is shown did not complete. */
function Situation({ run, task, attempt }: TaskProps) {
  const requests = useApprovals(run.id).filter((request) => request.task_id === task.id);
  const shown = attempt && attempt.number < task.attempts ? attempt : task;
  return (
    <div class="situation stack">
      {requests.map((request) => (
        <ApprovalCard key={request.id} approval={request} />
      ))}
      {shown.status === 'pending' && <WhyWaiting runId={run.id} id={task.id} />}
      {shown.status !== 'pending' && shown.reason && requests.length === 0 && (
        <Notice tone={toneOf(shown.status)}>{inOwnLanguage(shown.reason)}</Notice>
      )}
    </div>
  );
}

function AttemptChoice({ task, attempt }: Omit<TaskProps, 'run'>) {
  if (!attempt || task.history.length < 2) return null;
  const options = task.history.map(({ number, status }) => ({
    value: String(number),
    label: `${words.attempt(number)} · ${common.status[status]}`,
  }));
  const choose = (number: string) => {
    setQuery({ attempt: number === String(task.attempts) ? undefined : number });
  };
  return (
    <SelectField bare label={words.attemptLabel} options={options} value={String(attempt.number)} onChange={choose} />
  );
}

function TaskView({ run, task, tabId }: RunProps & { task: TaskDetail; tabId: string | undefined }) {
  const chosen = route.value.query.attempt;
  const attempt = task.history.find(({ number }) => String(number) === chosen) ?? task.history.at(-1);
  const tasks = useContext(RunTasks);
  const position = tasks.findIndex(({ id }) => id === task.id);
  const [previous, next] = [tasks[position - 1], tasks[position + 1]];
  const actions = taskActions(run, task);
  const commands = [
    ...Object.values(actions),
    previous && { label: words.previous, icon: ChevronUp, keys: '[', run: goTo(taskLink(run.id, previous.id, tabId)) },
    next && { label: words.next, icon: ChevronDown, keys: ']', run: goTo(taskLink(run.id, next.id, tabId)) },
    { label: words.backToRun, icon: ArrowLeft, keys: 'u', run: goTo(runLink(run.id)) },
  ];
  useCommands(commands);

  const tab = taskTabs.find(({ id }) => id === tabId) ?? taskTabs[0];
  if (!tab) return null;
  const tabs = taskTabs.map(({ id, label, icon }) => ({
    id,
    label: label(),
    icon,
    href: taskLink(run.id, task.id, id, { attempt: chosen }),
  }));
  const props = { run, task, attempt };
  return (
    <>
      <PageHeader
        title={titleOf(task) || task.id}
        parent={{ label: run.title, href: runLink(run.id) }}
        badge={<StatusBadge status={statusOf(task)} label={task.status === 'running' ? phaseOf(task) : undefined} />}
      >
        <span class="wide-only row">
          <CommandButton command={actions.note} />
          <CommandButton command={actions.edit} />
          <CommandButton command={actions.retry} kind={task.status === 'completed' ? 'plain' : 'primary'} />
        </span>
        <Menu items={commands} />
      </PageHeader>
      <div class="task-page">
        <div class="fill">
          <Situation {...props} />
          <div class="task-tabs">
            <Tabs label={words.views} tabs={tabs} current={tab.id} />
            <AttemptChoice task={task} attempt={attempt} />
          </div>
          <div class="view fill">
            <tab.View {...props} />
          </div>
        </div>
        {tab.besideCard && <TaskCard {...props} />}
      </div>
    </>
  );
}

export function TaskPage({ run, id, tabId }: RunProps & { id: string; tabId: string | undefined }) {
  const live = useTaskDetail(run.id, id);
  if (live.value) return <TaskView run={run} task={live.value} tabId={tabId} />;
  return (
    <>
      <PageHeader title={id} parent={{ label: run.title, href: runLink(run.id) }} />
      <Missing live={live} />
    </>
  );
}
