import './artefacts.css';

import { Download, FolderOpen } from 'lucide-preact';

import type { Artefacts } from '../../api/artefact-types';
import type { Client } from '../../api/client';
import { useCommands } from '../../state/commands';
import { eventsOf, returns, useLive } from '../../state/live';
import { route, setQuery } from '../../state/route';
import { words } from '../../strings/artefacts';
import { common } from '../../strings/common';
import { formatBytes } from '../../strings/format';
import { words as shellWords } from '../../strings/shell';
import { Empty, Missing, Notice } from '../../ui/blocks';
import { Button, CommandButton } from '../../ui/button';
import { downloading } from '../../ui/download';
import { Segments, SelectField } from '../../ui/fields';
import type { RunProps } from '../registry';
import { SandboxCommands } from './commands';
import { Files } from './files';
import { type Place, routeOf } from './place';
import { Preview } from './preview';

const panes = [
  { value: 'files', keys: 'f' },
  { value: 'commands', keys: 'x' },
  { value: 'preview', keys: 'p' },
] as const;

const mostListed = 20_000;

async function fetchListing(client: Client, place: Place) {
  const address = routeOf(place, 'artefacts');
  const listing = await client.get<Artefacts>(address, place.source);
  if (!listing.next_cursor) return listing;
  return { ...listing, ...(await client.list<Artefacts['items'][number]>(address, mostListed, place.source)) };
}

/** The run's result, or work that is in none. */
function SourceChoice({ place: { source }, listing }: { place: Place; listing: Artefacts | undefined }) {
  const valueOf = ({ task = '', attempt }: Place['source']) => task && `${task} ${attempt ?? ''}`;
  const labels = new Map([['', words.result]]);
  if (source.task) labels.set(valueOf(source), source.task);
  for (const { task, attempt, status } of listing?.unmerged ?? [])
    labels.set(valueOf({ task, attempt }), words.attempt(task, attempt, common.status[status]));
  if (labels.size === 1) return null;
  const choose = (value: string) => {
    const [task, attempt] = value.split(' ').map((part) => part || undefined);
    setQuery({ task, attempt, file: undefined, page: undefined, command: undefined });
  };
  const options = [...labels].map(([value, label]) => ({ value, label }));
  return <SelectField label={words.filesOf} bare options={options} value={valueOf(source)} onChange={choose} />;
}

function Panes({ place }: { place: Place }) {
  const { run, source } = place;
  const live = useLive((client) => fetchListing(client, place), eventsOf(run.id, 'attempt.ended', 'task.updated'), [
    run.tree,
    returns.value,
  ]);
  const listing = live.value;
  const pane = panes.find(({ value }) => value === route.value.query.pane)?.value ?? 'files';
  const show = (value: typeof pane) => {
    setQuery({ pane: value });
  };
  const name = [run.id, source.task].filter(Boolean).join('-');
  const downloadAll = !!listing?.total && {
    label: words.downloadAll,
    icon: Download,
    run: downloading(`${name}.zip`, routeOf(place, 'artefacts/zip'), source),
  };
  useCommands([
    ...panes.map(({ value, keys }) => ({
      label: words.panes[value],
      hint: shellWords.artefacts,
      keys,
      run: () => {
        show(value);
      },
    })),
    downloadAll,
  ]);
  const draw = () => {
    if (pane === 'commands') return <SandboxCommands place={place} />;
    if (!listing) return <Missing live={live} />;
    if (pane === 'preview') return <Preview place={place} found={listing.page} tree={listing.tree} />;
    if (listing.total > 0) return <Files place={place} listing={listing} />;
    const help = listing.unmerged.length > 0 ? words.unmergedHelp : run.ended_at ? undefined : words.noneHelp;
    return <Empty icon={FolderOpen} title={words.none} help={help} />;
  };
  const options = panes.map(({ value }) => ({ value, label: words.panes[value] }));
  return (
    <div class="artefacts fill">
      <div class="toolbar">
        <Segments label={shellWords.artefacts} options={options} value={pane} onChange={show} />
        <SourceChoice place={place} listing={listing} />
        <span class="grow" />
        {downloadAll && (
          <>
            <span class="row wide-only">
              <span class="small muted">{words.summary(listing.total, formatBytes(listing.bytes))}</span>
              <CommandButton command={downloadAll} />
            </span>
            <span class="phone-only">
              <Button icon={Download} label={downloadAll.label} onClick={downloadAll.run} />
            </span>
          </>
        )}
      </div>
      {pane === 'files' && listing?.next_cursor && <Notice tone="warning">{words.cut(mostListed)}</Notice>}
      {draw()}
    </div>
  );
}

export function ArtefactsTab({ run }: RunProps) {
  const { task, attempt } = route.value.query;
  const source = { task, attempt: task && attempt ? Number(attempt) : undefined };
  return <Panes key={JSON.stringify(source)} place={{ run, source }} />;
}
