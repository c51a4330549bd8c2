import './shell.css';

import { SearchX } from 'lucide-preact';
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';

import type { Conversation } from '../api/agent-types';
import type { Approval, Daemon, DaemonEvent, Page, Run } from '../api/types';
import { connection } from '../state/feed';
import { type Live, never, useFresh, useLive } from '../state/live';
import { fillEmptyAddress, route, runLink } from '../state/route';
import { token } from '../state/session';
import { subject } from '../state/title';
import { Workspace } from '../state/workspace';
import { words } from '../strings/shell';
import { Empty, Missing, Notice } from '../ui/blocks';
import { DialogHost } from '../ui/dialog';
import { ToastHost } from '../ui/toast';
import { useGlobalCommands } from './global-commands';
import { SignIn, Welcome } from './guides';
import { PageHeader } from './page-header';
import { pages } from './registry';
import { RunPage } from './run';
import { Sidebar } from './sidebar';

const listedAtOnce = 50;

const changesRuns = ({ type }: DaemonEvent) => /^(run|task|gate)\.|^attempt\.ended/.test(type);
const changesChats = ({ type }: DaemonEvent) => /^(run|conversation)\./.test(type);
const changesApprovals = ({ type }: DaemonEvent) => /^(run|approval)\./.test(type);

export function Shell() {
  const refused = connection.value === 'refused';
  return (
    <>
      {token.value && !refused ? <SignedIn key={token.value} /> : <SignIn refused={refused} />}
      <ToastHost />
    </>
  );
}

function TabTitle({ waiting }: { waiting: number }) {
  const title = `${waiting ? `(${waiting}) ` : ''}${subject.value ? `${subject.value} · ` : ''}agentd`;
  useLayoutEffect(() => {
    document.title = title;
    return () => {
      document.title = 'agentd';
    };
  }, [title]);
  return null;
}

function skipToPage() {
  document.querySelector('main')?.focus();
}

function SignedIn() {
  const [count, setCount] = useState(listedAtOnce);
  const [chatCount, setChatCount] = useState(listedAtOnce);
  const repository = useLive((client) => client.get<Daemon>('/status'), never).value?.repository;
  const runs = useLive((client) => client.list<Run>('/runs', count), changesRuns, [count]);
  const chats = useFresh((client) => client.list<Conversation>('/conversations', chatCount), changesChats, [chatCount]);
  const approvals = useLive((client) => client.all<Approval>('/approvals'), changesApprovals);
  const showMore = () => {
    setCount(count + listedAtOnce);
  };
  const showMoreChats = () => {
    setChatCount(chatCount + listedAtOnce);
  };
  const workspace = useMemo(
    () => ({
      repository,
      runs: runs.value?.items ?? [],
      showMoreRuns: runs.value?.next_cursor ? showMore : undefined,
      chats: chats.value?.items ?? [],
      showMoreChats: chats.value?.next_cursor ? showMoreChats : undefined,
      approvals,
    }),
    [repository, runs, chats, approvals],
  );
  useGlobalCommands(workspace);

  const [first, second] = route.value.path;
  // No address means the newest run. The page then keeps to it, so that no other comes under the pointer.
  const runId = first === undefined ? workspace.runs[0]?.id : first === 'runs' ? second : undefined;
  useLayoutEffect(() => {
    if (first === undefined && runId) fillEmptyAddress(runLink(runId));
  }, [route.value, runId]);
  return (
    <Workspace.Provider value={workspace}>
      <TabTitle waiting={approvals.value?.length ?? 0} />
      <div class="shell">
        <button type="button" class="skip button plain" onClick={skipToPage}>
          {words.skip}
        </button>
        <Sidebar runId={runId} />
        <main class="fill" tabIndex={-1}>
          {connection.value === 'offline' && <Notice tone="warning">{words.offline}</Notice>}
          {runId ? <RunPage key={runId} id={runId} /> : <OtherPage id={first} runs={runs} />}
        </main>
      </div>
      <DialogHost />
    </Workspace.Provider>
  );
}

function OtherPage({ id, runs }: { id: string | undefined; runs: Live<Page<Run>> }) {
  if (id === undefined) return runs.value ? <Welcome /> : <Missing live={runs} />;
  const View = pages.find((page) => page.id === id)?.View;
  if (View) return <View />;
  return (
    <>
      <PageHeader title={id} />
      <Empty icon={SearchX} title={words.notFound} />
    </>
  );
}
