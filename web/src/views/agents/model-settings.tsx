// Which model does what. Each choice is saved at once.
import { Plus, Trash, Zap } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

import type { Models, ModelTest } from '../../api/agent-types';
import type { Client } from '../../api/client';
import { act, useAction } from '../../state/action';
import { chatLink } from '../../state/route';
import { common } from '../../strings/common';
import { formatDuration } from '../../strings/format';
import { words } from '../../strings/models';
import { Notice, Section } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { FormDialog, openDialog } from '../../ui/dialog';
import { TextField } from '../../ui/fields';
import { ModelButton } from './model-choice';

export function setModels(changes: Partial<Models>) {
  act((client) => client.put('/models', changes).then(() => common.saved));
}

/** A map with one model changed, or taken out if it is empty. */
const withModel = (map: Partial<Record<string, string>>, name: string, model: string) =>
  Object.fromEntries(Object.entries({ ...map, [name]: model }).filter(([, value]) => value)) as Record<string, string>;

interface LineProps {
  label: string;
  value: string;
  usual?: string;
  /** The one that a test would ask. */
  tested?: string;
  onChange: (model: string) => void;
  children?: ComponentChildren;
}

function Line({ children, value, tested = value, ...choice }: LineProps) {
  const { busy, error, run } = useAction();
  const [last, setLast] = useState<{ asked: string; test: ModelTest }>();
  const test = () =>
    void run(async (client) => {
      setLast(undefined);
      setLast({ asked: tested, test: await client.post<ModelTest>('/models/test', { model: tested }) });
    });
  const outcome = last?.asked === tested ? last.test : undefined;
  return (
    <li class="model-line" data-entry={choice.label}>
      <h3>{choice.label}</h3>
      <div class="row">
        <ModelButton value={value} {...choice} />
        {tested && (
          <Button kind="ghost" icon={Zap} disabled={busy} onClick={test}>
            {busy ? words.testing : words.test}
          </Button>
        )}
        {children}
      </div>
      {error && <Notice tone="bad">{error}</Notice>}
      {outcome && (
        <Notice tone={outcome.ok ? 'good' : 'bad'}>
          {outcome.ok ? words.answered(outcome.model, formatDuration(outcome.duration_ms)) : outcome.reason}
        </Notice>
      )}
    </li>
  );
}

function AliasForm({ aliases }: Pick<Models, 'aliases'>) {
  const [name, setName] = useState('');
  const [model, setModel] = useState('');
  const save = (client: Client) => client.put('/models', { aliases: withModel(aliases, name.trim(), model.trim()) });
  return (
    <FormDialog title={words.addAlias} submit={common.save} onSubmit={save}>
      <TextField label={words.name} placeholder="fast" value={name} onChange={setName} mono required autofocus />
      <TextField label={words.model} placeholder="provider/model" value={model} onChange={setModel} mono required />
    </FormDialog>
  );
}

/** `children` stand between the default model and the finer choices. */
export function ModelSettings({ models, children }: { models: Models; children: ComponentChildren }) {
  const { roles, aliases, effective_default: usual } = models;
  const roleNames = Object.entries({
    chat: words.chatRole,
    summary: words.summaryRole,
    explorer: common.role.Explorer,
    worker: common.role.Worker,
    reviewer: common.role.Reviewer,
    verifier: common.role.Verifier,
    router: common.role.Router,
    planner: common.role.Planner,
    leader: common.role.Leader,
  });
  const setAlias = (alias: string) => (model: string) => {
    setModels({ aliases: withModel(aliases, alias, model) });
  };
  return (
    <>
      <Section
        title={words.models}
        aside={
          !models.obstacle && (
            <a class="link" href={chatLink()}>
              {words.startChat}
            </a>
          )
        }
      >
        {models.obstacle && <Notice tone="warning">{usual ? models.obstacle : words.noModel}</Notice>}
        <ul class="card entries">
          <Line
            label={words.defaultModel}
            value={models.default}
            usual={usual || words.none}
            tested={usual}
            onChange={(model) => {
              setModels({ default: model });
            }}
          />
          <Line
            label={words.fallback}
            value={models.fallback}
            usual={words.none}
            onChange={(fallback) => {
              setModels({ fallback });
            }}
          />
        </ul>
      </Section>
      {children}
      <Section title={words.roles}>
        <ul class="card entries">
          {roleNames.map(([role, label]) => (
            <Line
              key={role}
              label={label}
              value={roles[role] ?? ''}
              usual={words.defaultModel}
              onChange={(model) => {
                setModels({ roles: withModel(roles, role, model) });
              }}
            />
          ))}
        </ul>
      </Section>
      <Section
        title={words.aliases}
        aside={
          <Button
            kind="ghost"
            icon={Plus}
            onClick={() => {
              openDialog(<AliasForm aliases={aliases} />);
            }}
          >
            {words.addAlias}
          </Button>
        }
      >
        <p class="muted">{words.aliasesHelp}</p>
        <ul class="card entries">
          {Object.entries(aliases).map(([alias, model]) => (
            <Line key={alias} label={alias} value={model} onChange={setAlias(alias)}>
              <Button
                kind="ghost"
                icon={Trash}
                label={common.remove}
                onClick={() => {
                  setAlias(alias)('');
                }}
              />
            </Line>
          ))}
        </ul>
      </Section>
    </>
  );
}
