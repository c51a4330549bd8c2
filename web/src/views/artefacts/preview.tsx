// A built page or a dev server, in a frame. The daemon gives each an origin of its own, which has no token.
import { AppWindow, ExternalLink, RotateCw } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';

import type { PagePreview, SandboxCommand } from '../../api/artefact-types';
import { ApiError, type Client } from '../../api/client';
import { useAction } from '../../state/action';
import { useCommands } from '../../state/commands';
import { route } from '../../state/route';
import { words } from '../../strings/artefacts';
import { common } from '../../strings/common';
import { Empty, Loading, Missing, Notice } from '../../ui/blocks';
import { Button, CommandButton } from '../../ui/button';
import { Checkbox, Segments, TextField } from '../../ui/fields';
import { Icon } from '../../ui/status';
import { stopping, useSandboxCommands } from './commands';
import { type Place, routeOf } from './place';

interface Props {
  place: Place;
  /** The page that the daemon found among the files, or "". */
  found: string;
  tree: string;
}

function Frame({ url, label, loads }: { url: string; label: string; loads: number }) {
  return (
    <iframe
      key={`${loads} ${url}`}
      class="preview-frame"
      title={words.previewOf(label)}
      src={url}
      sandbox="allow-scripts allow-same-origin allow-forms allow-modals"
      referrerpolicy="no-referrer"
    />
  );
}

function OpenApart({ url }: { url: string }) {
  return (
    <a
      class="button ghost icon-only"
      href={url}
      target="_blank"
      rel="noopener noreferrer"
      title={words.newTab}
      aria-label={words.newTab}
    >
      <Icon of={ExternalLink} />
    </a>
  );
}

function BuiltPage({ place, found, tree, children }: Props & { children: ComponentChildren }) {
  const [typed, setTyped] = useState(route.value.query.page ?? '');
  const [shown, setShown] = useState<PagePreview & { loads: number }>();
  const { busy, error, run } = useAction();
  const show = (event?: Event) => {
    event?.preventDefault();
    void run(async (client) => {
      const body = { ...place.source, path: typed.trim() || undefined };
      const preview = await client.post<PagePreview>(routeOf(place, 'preview'), body);
      setShown((before) => ({ ...preview, loads: (before?.loads ?? 0) + 1 }));
    });
  };
  useEffect(() => {
    if (typed || found) show();
  }, [tree]);
  return (
    <>
      <form class="toolbar artefact-form" onSubmit={show}>
        {children}
        <TextField
          label={words.page}
          placeholder={shown?.page || found || 'dist/index.html'}
          value={typed}
          onChange={setTyped}
          bare
          mono
        />
        <Button submit icon={shown && RotateCw} disabled={busy}>
          {shown ? common.reload : words.show}
        </Button>
        {shown && <OpenApart url={shown.url} />}
        {error && <Notice tone="bad">{error}</Notice>}
      </form>
      {shown && <Frame url={shown.url} label={shown.page} loads={shown.loads} />}
      {!shown && (busy ? <Loading /> : <Empty icon={AppWindow} title={words.noPage} help={words.noPageHelp} />)}
    </>
  );
}

function RunningServer({
  place,
  server,
  children,
}: {
  place: Place;
  server: SandboxCommand;
  children: ComponentChildren;
}) {
  const [loads, setLoads] = useState(0);
  const stop = stopping(place, server);
  useCommands([stop]);
  const reload = () => {
    setLoads(loads + 1);
  };
  return (
    <>
      <div class="toolbar">
        {children}
        <span class="mono one-line grow" title={server.command}>
          {server.command}
        </span>
        <CommandButton command={stop} />
        <Button kind="ghost" icon={RotateCw} label={common.reload} onClick={reload} />
        <OpenApart url={server.url} />
      </div>
      <Frame url={server.url} label={server.command} loads={loads} />
    </>
  );
}

function StartServer({ place, children }: { place: Place; children: ComponentChildren }) {
  const [command, setCommand] = useState('npm run dev -- --port $PORT');
  // Undefined until a server has been refused for listening beyond this machine.
  const [expose, setExpose] = useState<boolean>();
  const { busy, error, run } = useAction();
  const post = (client: Client) =>
    client.post(routeOf(place, 'preview'), { ...place.source, command, expose }).catch((failure: unknown) => {
      if (failure instanceof ApiError && failure.code === 'server_exposed') setExpose(false);
      throw failure;
    });
  const start = (event: Event) => {
    event.preventDefault();
    if (!busy) void run(post);
  };
  return (
    <>
      <form class="toolbar artefact-form" onSubmit={start}>
        {children}
        <TextField label={words.serverCommand} value={command} onChange={setCommand} bare mono required />
        <Button submit kind="primary" disabled={busy}>
          {words.start}
        </Button>
        {error && <Notice tone="bad">{error}</Notice>}
        {expose !== undefined && <Checkbox label={words.expose} value={expose} onChange={setExpose} />}
      </form>
      <Empty icon={AppWindow} title={busy ? words.starting : words.noServer} help={words.serverHelp} />
    </>
  );
}

export function Preview(props: Props) {
  const { place } = props;
  const commands = useSandboxCommands(place);
  const [chosen, setChosen] = useState<'page' | 'server'>();
  if (!commands.value) return <Missing live={commands} />;
  const server = commands.value.find(({ url }) => url);
  const kind = chosen ?? (server && !route.value.query.page ? 'server' : 'page');
  const options = (['page', 'server'] as const).map((value) => ({ value, label: words.kinds[value] }));
  const choice = <Segments label={words.panes.preview} options={options} value={kind} onChange={setChosen} />;
  if (kind === 'page') return <BuiltPage {...props}>{choice}</BuiltPage>;
  return server ? (
    <RunningServer place={place} server={server}>
      {choice}
    </RunningServer>
  ) : (
    <StartServer place={place}>{choice}</StartServer>
  );
}
