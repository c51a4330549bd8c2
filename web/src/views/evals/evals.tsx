import { Gauge, Play } from 'lucide-preact';
import { useState } from 'preact/hooks';

import type { EvalSummary } from '../../api/eval-types';
import { act } from '../../state/action';
import { useCommands } from '../../state/commands';
import { useLive } from '../../state/live';
import { link, navigate, route } from '../../state/route';
import { common } from '../../strings/common';
import { words } from '../../strings/evals';
import { words as shellWords } from '../../strings/shell';
import { Empty, Missing, Time } from '../../ui/blocks';
import { Button, CommandButton } from '../../ui/button';
import { Entry } from '../../ui/entries';
import { StatusBadge } from '../../ui/status';
import { PageHeader } from '../page-header';
import { EvalPage } from './eval';
import { changesEvals, EvalFacts, ModeBadge } from './parts';

const listedAtOnce = 50;

function EvalEntry({ summary }: { summary: EvalSummary }) {
  const { id, title, status, mode, created_at: time } = summary;
  const heading = (
    <>
      <a href={link(['evals', id])} data-item>
        {title || id}
      </a>
      <ModeBadge mode={mode} />
    </>
  );
  return (
    <Entry id={id} title={heading} actions={<StatusBadge status={status} />}>
      <p class="facts">
        <span>{id}</span>
        <EvalFacts of={summary} />
        <Time timestamp={time} />
      </p>
    </Entry>
  );
}

function runOffline() {
  act(async (client) => {
    navigate(link(['evals', (await client.post<EvalSummary>('/evals')).id]));
  });
}

function EvalList() {
  const [count, setCount] = useState(listedAtOnce);
  const live = useLive((client) => client.list<EvalSummary>('/evals', count), changesEvals, [count]);
  const start = { label: words.runOffline, icon: Play, run: runOffline };
  useCommands([start]);
  const showMore = () => {
    setCount(count + listedAtOnce);
  };
  return (
    <>
      <PageHeader title={shellWords.evals}>
        <CommandButton command={start} />
      </PageHeader>
      {!live.value && <Missing live={live} />}
      {live.value?.items.length === 0 && <Empty icon={Gauge} title={words.none} help={words.help} />}
      {!!live.value?.items.length && (
        <div class="page">
          <ul class="card entries">
            {live.value.items.map((summary) => (
              <EvalEntry key={summary.id} summary={summary} />
            ))}
          </ul>
          {live.value.next_cursor && <Button onClick={showMore}>{common.showMore}</Button>}
        </div>
      )}
    </>
  );
}

export function EvalsPage() {
  const id = route.value.path[1];
  return id ? <EvalPage key={id} id={id} /> : <EvalList />;
}
