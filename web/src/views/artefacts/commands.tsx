// Commands that the person runs in the sandbox, on a scratch copy of the files.
import { AppWindow, Play, Square, SquareTerminal } from 'lucide-preact';
import { useState } from 'preact/hooks';

import type { SandboxCommand } from '../../api/artefact-types';
import { path } from '../../api/client';
import { act, jobsDone, useAction } from '../../state/action';
import { type Command, useCommands } from '../../state/commands';
import { kept } from '../../state/kept';
import { never, returns, useLive } from '../../state/live';
import { route, setQuery } from '../../state/route';
import { words } from '../../strings/artefacts';
import { Empty, Missing, Notice } from '../../ui/blocks';
import { Button, CommandButton } from '../../ui/button';
import { Checkbox, SelectField, TextField } from '../../ui/fields';
import { StatusBadge } from '../../ui/status';
import { Log } from '../log';
import { type Place, routeOf } from './place';

const typed = kept('sandbox-command', '');

const looks = {
  running: 'running',
  passed: 'passed',
  failed: 'failed',
  timed_out: 'failed',
  stopped: 'cancelled',
  interrupted: 'interrupted',
} as const;

/** The newest first. They have no events, so they are polled while one runs. */
export function useSandboxCommands(place: Place) {
  const [isBusy, setBusy] = useState(false);
  return useLive(
    async (client) => {
      const all = await client.items<SandboxCommand>(routeOf(place, 'commands'));
      setBusy(all.some(({ status }) => status === 'running'));
      return all.filter(({ task }) => task === (place.source.task ?? ''));
    },
    never,
    [jobsDone.value, returns.value],
    isBusy,
  );
}

export const stopping = (place: Place, { id }: SandboxCommand): Command => ({
  label: words.stop,
  icon: Square,
  keys: 's',
  run: () => {
    act((client) => client.post(routeOf(place, path`commands/${id}/stop`)));
  },
});

function CommandLog({ place, command, all }: { place: Place; command: SandboxCommand; all: SandboxCommand[] }) {
  const { id, status, reason, url, sandbox } = command;
  const stop = status === 'running' && stopping(place, command);
  const preview = !!url && {
    label: words.showPage,
    icon: AppWindow,
    run: () => {
      setQuery({ pane: 'preview', page: undefined });
    },
  };
  useCommands([stop, preview]);
  const choose = (other: string) => {
    setQuery({ command: other });
  };
  return (
    <Log
      route={routeOf(place, path`commands/${id}/log`)}
      growing={status === 'running'}
      fileName={`${place.run.id}-${id}.log`}
    >
      <SelectField
        label={words.history}
        bare
        options={all.map((each) => ({ value: each.id, label: `${each.id}  ${each.command}` }))}
        value={id}
        onChange={choose}
      />
      <span class="row wrap" role="status">
        <StatusBadge status={looks[status]} label={words.endings[status]} />
        {status === 'failed' && <span class="small muted">{reason}</span>}
        {sandbox === 'off' && <span class="small tone-warning">{words.noSandbox}</span>}
      </span>
      <CommandButton command={stop} />
      <CommandButton command={preview} />
    </Log>
  );
}

export function SandboxCommands({ place }: { place: Place }) {
  const live = useSandboxCommands(place);
  const { busy, error, run } = useAction();
  const [fresh, setFresh] = useState(false);
  const start = (event: Event) => {
    event.preventDefault();
    if (busy) return;
    void run(async (client) => {
      const body = { ...place.source, command: typed.value, background: true, fresh };
      const { id } = await client.post<SandboxCommand>(routeOf(place, 'commands'), body);
      setFresh(false);
      setQuery({ command: id });
    });
  };
  const all = live.value;
  const shown = all?.find(({ id }) => id === route.value.query.command) ?? all?.[0];
  return (
    <div class="sandbox-commands fill">
      <form class="toolbar artefact-form" onSubmit={start}>
        <TextField
          label={words.command}
          placeholder="npm run build"
          value={typed.value}
          onChange={(text) => (typed.value = text)}
          bare
          mono
          required
        />
        <Button submit kind="primary" icon={Play} disabled={busy}>
          {words.run}
        </Button>
        {shown && <Checkbox label={words.fresh} value={fresh} onChange={setFresh} />}
        {error && <Notice tone="bad">{error}</Notice>}
      </form>
      {!all && <Missing live={live} />}
      {all && !shown && <Empty icon={SquareTerminal} title={words.noCommands} help={words.commandsHelp} />}
      {shown && all && <CommandLog key={shown.id} place={place} command={shown} all={all} />}
    </div>
  );
}
