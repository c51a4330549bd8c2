import './run.css';

import { SearchX } from 'lucide-preact';
import { useContext, useLayoutEffect } from 'preact/hooks';

import { useCommands } from '../state/commands';
import { chatLink, link, navigate, redirect, route, runLink, taskLink } from '../state/route';
import { useRun } from '../state/run';
import { RunTasks, useTasks } from '../state/tasks';
import { words } from '../strings/run';
import { words as shellWords } from '../strings/shell';
import { Empty, Missing } from '../ui/blocks';
import { Button, CommandButton } from '../ui/button';
import { lazy } from '../ui/lazy';
import { Menu } from '../ui/menu';
import { StatusBadge, statusOfRun } from '../ui/status';
import { Tabs } from '../ui/tabs';
import { ThreadPage } from './ask/thread';
import { PageHeader } from './page-header';
import { type RunProps, tabsOf, TraceTab } from './registry';
import { runActions } from './run-actions';
import { Verdict } from './run-origins';
import { RunSummary } from './run-summary';
import { TaskPage } from './task';
import { roleIcons } from './task-facts';

const ComparePage = lazy(async () => (await import('./compare/compare')).ComparePage);

function Overview({ run, tabId }: RunProps & { tabId: string | undefined }) {
  const actions = runActions(run);
  useCommands(Object.values(actions));
  const runTabs = tabsOf(run);
  const tab = runTabs.find(({ id }) => id === tabId) ?? runTabs[0];
  if (!tab) return null;
  const tabs = runTabs.map(({ id, label, icon }) => ({ id, label: label(), icon, href: runLink(run.id, id) }));
  return (
    <>
      <PageHeader
        title={run.title}
        badge={
          <StatusBadge status={statusOfRun(run)} label={statusOfRun(run) === 'pending' ? words.queued : undefined} />
        }
      >
        <span class="wide-only row">
          <CommandButton command={actions.pause} />
          <CommandButton command={actions.addTask} />
        </span>
        <Menu items={Object.values(actions)} />
      </PageHeader>
      <Tabs label={words.views} tabs={tabs} current={tab.id} />
      <Verdict run={run} />
      <RunSummary run={run} actions={actions} brief={!tab.overview} tabId={tab.id} />
      <div class="view fill">
        <tab.View run={run} />
      </div>
    </>
  );
}

/** For a chat or a thread, which have no tabs. */
function TracePage({ run }: RunProps) {
  return (
    <>
      <PageHeader title={shellWords.trace} parent={{ label: run.title || run.id, href: runLink(run.id) }} />
      <TraceTab run={run} />
    </>
  );
}

/** Lets the palette find each task. */
function TaskCommands({ runId }: { runId: string }) {
  const tasks = useContext(RunTasks);
  useCommands(
    tasks.map(({ id, title, role }) => ({
      label: title || id,
      hint: id,
      icon: roleIcons[role],
      run: () => {
        navigate(taskLink(runId, id));
      },
    })),
  );
  return null;
}

export function RunPage({ id }: { id: string }) {
  const run = useRun(id);
  const tasks = useTasks(id);
  const [, , tabId, taskId, taskTabId] = route.value.path;
  const isChat = run.value?.kind === 'chat' && tabId !== 'trace' && tabId !== 'compare';
  useLayoutEffect(() => {
    if (isChat) redirect(chatLink(id));
  }, [isChat]);
  if (isChat) return null;
  if (run.error?.status === 404) {
    return (
      <>
        <PageHeader title={id} />
        <Empty icon={SearchX} title={words.missing(id)} help={words.missingHelp}>
          <Button href={link(['runs'])}>{shellWords.allRuns}</Button>
        </Empty>
      </>
    );
  }
  if (!run.value || !tasks.value) return <Missing live={run.value ? tasks : run} />;
  if (tabId === 'compare') return <ComparePage run={run.value} />;
  if (tabId === 'trace' && run.value.kind !== 'work') return <TracePage run={run.value} />;
  return (
    <RunTasks.Provider value={tasks.value}>
      <TaskCommands runId={id} />
      {tabId === 'tasks' && taskId ? (
        <TaskPage key={taskId} run={run.value} id={taskId} tabId={taskTabId} />
      ) : run.value.kind === 'thread' ? (
        <ThreadPage run={run.value} />
      ) : (
        <Overview run={run.value} tabId={tabId} />
      )}
    </RunTasks.Provider>
  );
}
