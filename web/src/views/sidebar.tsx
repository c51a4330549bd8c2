import { Keyboard, Search, SlidersHorizontal, X } from 'lucide-preact';
import { useContext } from 'preact/hooks';

import type { Run } from '../api/types';
import { connection } from '../state/feed';
import { link, route, runLink } from '../state/route';
import { Workspace } from '../state/workspace';
import { common } from '../strings/common';
import { words } from '../strings/shell';
import { Button, Keys } from '../ui/button';
import { lazy } from '../ui/lazy';
import { Icon, statusOfRun, StatusIcon } from '../ui/status';
import { openPalette, openPreferences, openShortcuts } from './global-commands';
import { sidebarOpen } from './page-header';
import { paletteKeys } from './palette';
import { pages } from './registry';

const ChatList = lazy(async () => (await import('./chat/chat-list')).ChatList);

const current = (isCurrent: boolean) => (isCurrent ? 'page' : undefined);

function closeOnLink({ target }: MouseEvent) {
  if (target instanceof Element && target.closest('a, .option')) sidebarOpen.value = false;
}

function RunLink({ run, isCurrent }: { run: Run; isCurrent: boolean }) {
  const status = statusOfRun(run);
  return (
    <a class="run-link" href={runLink(run.id)} title={run.title} aria-current={current(isCurrent)}>
      <StatusIcon status={status} />
      <span class="one-line">{run.title}</span>
      <span class="facts one-line">
        <span>{run.replay ? words.replayId(run.id) : run.id}</span>
        <span>{common.status[status]}</span>
        <span>{words.progress(run.counts.completed, run.counts.total)}</span>
      </span>
    </a>
  );
}

function RunList({ runId }: { runId: string | undefined }) {
  const { runs, showMoreRuns } = useContext(Workspace);
  return (
    <>
      <h2 class="muted small">{words.runs}</h2>
      <div class="run-list">
        {runs.length === 0 && <p class="muted">{words.noRuns}</p>}
        <ul>
          {runs.map((run) => (
            <li key={run.id}>
              <RunLink run={run} isCurrent={run.id === runId} />
            </li>
          ))}
        </ul>
        {showMoreRuns && (
          <Button kind="ghost" onClick={showMoreRuns}>
            {common.showMore}
          </Button>
        )}
      </div>
    </>
  );
}

export function Sidebar({ runId }: { runId: string | undefined }) {
  const { repository, approvals } = useContext(Workspace);
  const [first] = route.value.path;
  const pageId = pages.find(({ id }) => id === first)?.under ?? first;
  const waiting = approvals.value?.length ?? 0;
  return (
    <nav class="sidebar" aria-label={words.navigation} data-open={sidebarOpen.value} onClick={closeOnLink}>
      <div class="brand row">
        <img src="/icon.svg" alt="" width="20" height="20" />
        <strong>agentd</strong>
        <span class="muted one-line grow" title={repository}>
          {repository?.split('/').at(-1)}
        </span>
        <span class="phone-only">
          <Button kind="ghost" icon={X} label={common.close} onClick={() => (sidebarOpen.value = false)} />
        </span>
      </div>
      <button type="button" class="option" onClick={openPalette}>
        <Icon of={Search} />
        <span class="grow">{words.search}</span>
        <span class="wide-only row">
          <Keys keys={paletteKeys} />
        </span>
      </button>
      {pages
        .filter(({ under }) => !under)
        .map(({ id, label, icon }) => (
          <a key={id} class="option" href={link([id])} aria-current={current(pageId === id && !runId)}>
            <Icon of={icon} />
            <span class="grow">{label()}</span>
            {id === 'inbox' && waiting > 0 && <span class="count urgent">{waiting}</span>}
          </a>
        ))}
      {pageId === 'chat' ? <ChatList /> : <RunList runId={runId} />}
      <div class="row">
        <span class="connection grow" data-state={connection.value} role="status">
          {words.connection[connection.value]}
        </span>
        <span class="wide-only">
          <Button kind="ghost" icon={Keyboard} label={words.shortcuts} onClick={openShortcuts} />
        </span>
        <Button kind="ghost" icon={SlidersHorizontal} label={words.preferences} onClick={openPreferences} />
      </div>
    </nav>
  );
}
