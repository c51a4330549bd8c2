import './research.css';

import { BookSearch } from 'lucide-preact';
import { useContext, useLayoutEffect, useRef } from 'preact/hooks';

import type { Source } from '../../api/research-types';
import type { Run } from '../../api/types';
import { type Job, useAction } from '../../state/action';
import { useAgents } from '../../state/agents';
import { kept } from '../../state/kept';
import { useFresh } from '../../state/live';
import { navigate, runLink } from '../../state/route';
import { Workspace } from '../../state/workspace';
import { words as askWords } from '../../strings/ask';
import { words } from '../../strings/research';
import { words as shellWords } from '../../strings/shell';
import { Missing, Notice, Section, Time } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { Entry } from '../../ui/entries';
import { Checkbox, SelectField, TextField } from '../../ui/fields';
import { Prose } from '../../ui/prose';
import { PageHeader } from '../page-header';
import { RunBadge } from '../runs';

const mostRounds = 10;
const draft = kept('research', { text: '', leftOut: [] as string[], agent: '', rounds: '3', yes: false, nonce: '' });

function change(changes: Partial<typeof draft.value>) {
  // The nonce lets the daemon know a request that is sent again after its reply was lost.
  draft.value = { ...draft.peek(), ...changes, nonce: crypto.randomUUID() };
}

function SourceChoices({ sources }: { sources: Source[] }) {
  const { leftOut } = draft.value;
  const unready = sources.filter(({ ready }) => !ready);
  const choice = ({ name, description }: Source) => (
    <Checkbox
      key={name}
      label={<span title={description}>{name}</span>}
      value={!leftOut.includes(name)}
      onChange={(isWanted) => {
        change({ leftOut: isWanted ? leftOut.filter((other) => other !== name) : [...leftOut, name] });
      }}
    />
  );
  return (
    <div class="field" role="group" aria-label={words.sources}>
      <h3>{words.sources}</h3>
      <div class="research-sources row wrap">{sources.filter(({ ready }) => ready).map(choice)}</div>
      {unready.length > 0 && (
        <details class="small muted">
          <summary>{words.notSetUp(unready.map(({ name }) => name).join(', '))}</summary>
          {unready.map(({ problem }) => (
            <p>
              <Prose text={problem} />
            </p>
          ))}
        </details>
      )}
    </div>
  );
}

function ResearchForm({ sources }: { sources: Source[] }) {
  const { text, leftOut, agent, rounds, yes, nonce } = draft.value;
  const agents = useAgents().filter(({ installed }) => installed);
  const { busy, error, run } = useAction();
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => form.current?.querySelector('textarea')?.focus(), []);
  const start: Job = async (client) => {
    const names = sources.filter(({ name, ready }) => ready && !leftOut.includes(name)).map(({ name }) => name);
    if (!text.trim()) throw new Error(words.noQuestion);
    // To the daemon, no sources would mean all of them.
    if (names.length === 0) throw new Error(words.noSources);
    const body = { text, yes, agent: agent || undefined, sources: names, max_iterations: Number(rounds) };
    const { id } = await client.postOnce<Run>('/research', body, nonce);
    change({ text: '', yes: false });
    navigate(runLink(id));
  };
  const submit = (event: Event) => {
    event.preventDefault();
    if (!busy) void run(start);
  };
  return (
    <form ref={form} class="stack" aria-label={shellWords.research} onSubmit={submit}>
      <TextField
        label={words.question}
        help={words.help}
        rows={4}
        value={text}
        onChange={(value) => {
          change({ text: value });
        }}
      />
      <div class="research-options">
        <SourceChoices sources={sources} />
        <SelectField
          label={askWords.agent}
          options={[...new Set(['', ...agents.map(({ name }) => name), agent])].map((value) => ({
            value,
            label: value || askWords.usualAgent,
          }))}
          value={agent}
          onChange={(value) => {
            change({ agent: value });
          }}
        />
        <SelectField
          label={words.mostRounds}
          options={Array.from({ length: mostRounds }, (_, index) => ({ value: `${index + 1}`, label: `${index + 1}` }))}
          value={rounds}
          onChange={(value) => {
            change({ rounds: value });
          }}
        />
      </div>
      {error && <Notice tone="bad">{error}</Notice>}
      <div class="row wrap">
        <Checkbox
          label={askWords.yes}
          value={yes}
          onChange={(value) => {
            change({ yes: value });
          }}
        />
        <span class="grow" />
        <Button submit kind="primary" icon={BookSearch} label="Ctrl+Enter" disabled={busy}>
          {words.start}
        </Button>
      </div>
    </form>
  );
}

export function ResearchPage() {
  const sources = useFresh((client) => client.items<Source>('/research/sources'));
  const earlier = useContext(Workspace).runs.filter(({ research }) => research);
  const drawRun = (run: Run) => (
    <Entry
      key={run.id}
      id={run.id}
      title={
        <a href={runLink(run.id)} data-item>
          {run.title}
        </a>
      }
      actions={<RunBadge run={run} />}
    >
      <p class="facts">
        <span>{run.id}</span>
        <Time timestamp={run.created_at} />
      </p>
    </Entry>
  );
  return (
    <>
      <PageHeader title={shellWords.research} />
      <div class="page research-page">
        {sources.value ? <ResearchForm sources={sources.value} /> : <Missing live={sources} />}
        {earlier.length > 0 && (
          <Section title={words.recent}>
            <ul class="card entries">{earlier.map(drawRun)}</ul>
          </Section>
        )}
      </div>
    </>
  );
}
