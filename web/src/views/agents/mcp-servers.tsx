// An agent's MCP servers. Their variables may be keys, so they are saved at once and never kept in the browser.
import { Pencil, Plus, Trash } from 'lucide-preact';
import { useState } from 'preact/hooks';

import type { McpServer } from '../../api/agent-types';
import { type Client, path } from '../../api/client';
import { words } from '../../strings/agents';
import { common } from '../../strings/common';
import { Section } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { confirmation, FormDialog, openDialog } from '../../ui/dialog';
import { Entry } from '../../ui/entries';
import { Segments, TextField } from '../../ui/fields';

interface Props {
  agent: string;
  servers: Record<string, McpServer>;
}

const linesOf = (text: string) =>
  text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);

const writePairs = (pairs: Record<string, string> = {}, separator: string) =>
  Object.entries(pairs)
    .map((pair) => pair.join(separator))
    .join('\n');

function readPairs(text: string, separator: string) {
  const pair = (line: string, index: number) => {
    const at = line.indexOf(separator);
    if (at < 1) throw new Error(words.notPair(index + 1, separator));
    return [line.slice(0, at).trim(), line.slice(at + 1).trim()] as const;
  };
  return Object.fromEntries(linesOf(text).map(pair));
}

/** A server of null is removed. */
function saveServer(client: Client, { agent, servers }: Props, name: string, server: McpServer | null) {
  const entries = Object.entries({ ...servers, [name]: server }).filter(([, value]) => value);
  return client.put(path`/agents/${agent}`, { settings: { mcp_servers: Object.fromEntries(entries) } });
}

function ServerForm({ editing = '', ...props }: Props & { editing?: string }) {
  const server = props.servers[editing];
  const [kind, setKind] = useState<'program' | 'address'>(server?.url ? 'address' : 'program');
  const [texts, setTexts] = useState({
    name: editing,
    command: server?.command ?? '',
    args: server?.args?.join('\n') ?? '',
    env: writePairs(server?.env, '='),
    url: server?.url ?? '',
    headers: writePairs(server?.headers, ': '),
  });
  const field = (name: keyof typeof texts) => ({
    key: name,
    label: words.server[name],
    value: texts[name],
    mono: true,
    onChange: (value: string) => {
      setTexts({ ...texts, [name]: value });
    },
  });
  const save = (client: Client) => {
    const name = texts.name.trim();
    if (!editing && Object.hasOwn(props.servers, name)) throw new Error(words.taken(name));
    const way =
      kind === 'program'
        ? { command: texts.command.trim(), args: linesOf(texts.args), env: readPairs(texts.env, '=') }
        : { url: texts.url.trim(), headers: readPairs(texts.headers, ':') };
    return saveServer(client, props, name, way);
  };
  const kinds = (['program', 'address'] as const).map((value) => ({ value, label: words.server[value] }));
  return (
    <FormDialog title={editing || words.addServer} submit={common.save} onSubmit={save}>
      {!editing && <TextField {...field('name')} required autofocus />}
      <Segments label={words.server.kind} options={kinds} value={kind} onChange={setKind} />
      {kind === 'program' ? (
        <>
          <TextField {...field('command')} placeholder="npx" required />
          <TextField {...field('args')} help={words.onePerLine} rows={3} optional />
          <TextField {...field('env')} placeholder="NAME=value" help={words.pairsHelp} rows={2} optional />
        </>
      ) : (
        <>
          <TextField {...field('url')} placeholder="https://example.com/mcp" required />
          <TextField
            {...field('headers')}
            placeholder="Authorization: Bearer ${TOKEN}"
            help={words.pairsHelp}
            rows={2}
            optional
          />
        </>
      )}
    </FormDialog>
  );
}

export function McpServers(props: Props) {
  const edit = (name?: string) => () => {
    openDialog(<ServerForm {...props} editing={name} />);
  };
  const remove = (name: string) =>
    confirmation(common.remove, name, words.removeServerHelp, (client) => saveServer(client, props, name, null));
  return (
    <Section
      title={words.servers}
      aside={
        <Button kind="ghost" icon={Plus} onClick={edit()}>
          {words.addServer}
        </Button>
      }
    >
      <p class="muted">{words.serversHelp}</p>
      <ul class="card entries">
        {Object.entries(props.servers).map(([name, { url, command, args = [] }]) => (
          <Entry
            key={name}
            id={name}
            title={name}
            actions={
              <>
                <Button kind="ghost" icon={Pencil} label={common.edit} onClick={edit(name)} />
                <Button kind="ghost" icon={Trash} label={common.remove} onClick={remove(name)} />
              </>
            }
          >
            <p class="mono muted">{url || [command, ...args].join(' ')}</p>
          </Entry>
        ))}
      </ul>
    </Section>
  );
}
