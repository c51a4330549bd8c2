import { useState } from 'preact/hooks';

import type { HeldEntry, MemoryFile, MemoryHit } from '../../api/agent-types';
import { ApiError, type Client, path } from '../../api/client';
import type { DaemonEvent } from '../../api/types';
import { act, useAction } from '../../state/action';
import { kept } from '../../state/kept';
import { useFresh } from '../../state/live';
import { route, setQuery } from '../../state/route';
import { common } from '../../strings/common';
import { words } from '../../strings/memory';
import { words as shellWords } from '../../strings/shell';
import { Missing, Notice, Section } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { Entry } from '../../ui/entries';
import { Segments, TextField } from '../../ui/fields';
import { Output } from '../../ui/terminal-text';
import { useSettled } from '../create/settled';
import { AgentChoice, chosenAgent, Frame } from './frame';

/** By agent and file, each with the version that it started from. */
const unsaved = kept<Partial<Record<string, Pick<MemoryFile, 'text' | 'version'>>>>('memory-edits', {});

const changesMemory = ({ type, data }: DaemonEvent) =>
  type === 'memory.learned' || (type === 'tool.called' && (data as { name: string }).name === 'remember');

function Editor({ agent, file }: { agent: string; file: MemoryFile }) {
  const { busy, error, run } = useAction();
  const key = `${agent}/${file.name}`;
  const edit = unsaved.value[key];
  const setEdit = (value?: typeof edit) => (unsaved.value = { ...unsaved.value, [key]: value });
  // What was saved here stands for the file until that is fetched again.
  const [saved, setSaved] = useState<{ over: MemoryFile; file: MemoryFile }>();
  const present = saved?.over === file ? saved.file : file;
  const isOvertaken = !!edit && !busy && edit.version !== present.version;
  const write = async (client: Client, text: string, version: string) => {
    const written = await client.put<MemoryFile>(path`/agents/${agent}/memory/${file.name}`, { text, version });
    const latest = unsaved.peek()[key];
    setSaved({ over: file, file: written });
    setEdit(latest && latest.text !== text ? { ...latest, version: written.version } : undefined);
    return common.saved;
  };
  const save = (version: string) => {
    // After a conflict the file is fetched again, and shown beside the edit.
    const unlessConflict = (failure: unknown) => {
      if (!(failure instanceof ApiError && failure.status === 409)) throw failure;
    };
    if (edit && !busy) void run((client) => write(client, edit.text, version).catch(unlessConflict));
  };
  const submit = (event: Event) => {
    event.preventDefault();
    if (edit && !isOvertaken) save(edit.version);
  };
  return (
    <form class="stack" onSubmit={submit}>
      {present.problem && <Notice tone="bad">{present.problem}</Notice>}
      <TextField
        bare
        mono
        rows={18}
        label={file.name}
        placeholder={words.empty}
        help={words.files[file.name]}
        value={(edit ?? present).text}
        onChange={(text) => setEdit({ text, version: (edit ?? present).version })}
      />
      {error && <Notice tone="bad">{error}</Notice>}
      {isOvertaken && (
        <>
          <Notice tone="warning">{words.overtaken}</Notice>
          <Output text={present.text} />
        </>
      )}
      <div class="row wrap">
        {isOvertaken ? (
          <Button
            kind="danger"
            onClick={() => {
              save(present.version);
            }}
          >
            {words.overwrite}
          </Button>
        ) : (
          <Button submit kind="primary" disabled={!edit || busy}>
            {common.save}
          </Button>
        )}
        {edit && <Button onClick={() => setEdit()}>{shellWords.discard}</Button>}
      </div>
    </form>
  );
}

function Hits({ agent, query }: { agent: string; query: string }) {
  const live = useFresh(
    (client) => client.items<MemoryHit>(path`/agents/${agent}/memory-search`, { query }),
    changesMemory,
    [query],
  );
  if (!live.value) return <Missing live={live} />;
  return (
    <Section title={words.hits}>
      {live.value.length === 0 && <p class="muted">{shellWords.noMatch}</p>}
      <ul class="card entries">
        {live.value.map(({ file, line, text }) => (
          <li class="memory-hit">
            <button
              type="button"
              class="link small"
              onClick={() => {
                setQuery({ file });
              }}
            >
              {file}:{line}
            </button>
            <p>{text}</p>
          </li>
        ))}
      </ul>
    </Section>
  );
}

function Held({ agent }: { agent: string }) {
  const entries = useFresh(
    (client) => client.items<HeldEntry>(path`/agents/${agent}/held-memory`),
    changesMemory,
  ).value;
  if (!entries?.length) return null;
  const settle = (id: string, verb: 'post' | 'delete') => () => {
    act((client) => client[verb](path`/agents/${agent}/held-memory/${id}`));
  };
  return (
    <Section title={words.held}>
      <Notice tone="warning">{words.heldHelp}</Notice>
      <ul class="card entries">
        {entries.map(({ id, file, text }) => (
          <Entry
            key={id}
            id={id}
            title={file}
            actions={
              <>
                <Button onClick={settle(id, 'delete')}>{words.drop}</Button>
                <Button onClick={settle(id, 'post')}>{words.accept}</Button>
              </>
            }
          >
            <p>{text}</p>
          </Entry>
        ))}
      </ul>
    </Section>
  );
}

function Files({ agent }: { agent: string }) {
  const live = useFresh((client) => client.items<MemoryFile>(path`/agents/${agent}/memory`), changesMemory);
  const files = live.value ?? [];
  const file = files.find(({ name }) => name === route.value.query.file) ?? files[0];
  if (!file) return <Missing live={live} />;
  const options = files.map(({ name }) => ({
    value: name,
    label: unsaved.value[`${agent}/${name}`] ? `${name} •` : name,
  }));
  return (
    <div class="stack">
      <Segments
        label={words.file}
        options={options}
        value={file.name}
        onChange={(name) => {
          setQuery({ file: name });
        }}
      />
      <Editor key={file.name} agent={agent} file={file} />
    </div>
  );
}

export function MemoryPage() {
  const agent = chosenAgent();
  const typed = route.value.query.search ?? '';
  const query = useSettled(typed).trim();
  return (
    <Frame>
      <div class="page">
        <div class="filters row wrap">
          <AgentChoice />
          <TextField
            label={words.search}
            value={typed}
            onChange={(search) => {
              setQuery({ search: search || undefined });
            }}
          />
        </div>
        {query && <Hits key={`hits/${agent}`} agent={agent} query={query} />}
        <Held key={`held/${agent}`} agent={agent} />
        <Files key={agent} agent={agent} />
      </div>
    </Frame>
  );
}
