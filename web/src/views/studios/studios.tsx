import { Plus } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

import type { Client } from '../../api/client';
import type { Studio } from '../../api/studio-types';
import { act } from '../../state/action';
import { useCommands } from '../../state/commands';
import { useFresh } from '../../state/live';
import { link, navigate, route } from '../../state/route';
import { formatTime } from '../../strings/format';
import { words as shellWords } from '../../strings/shell';
import { words } from '../../strings/studios';
import { Missing, Section } from '../../ui/blocks';
import { Button, CommandButton } from '../../ui/button';
import { FormDialog, openDialog } from '../../ui/dialog';
import { Entry } from '../../ui/entries';
import { SelectField, TextField } from '../../ui/fields';
import { PageHeader } from '../page-header';
import { changesStudios } from './changes';
import { StudioPage } from './studio';

const templates = ['coding', 'general'];

function NewStudio() {
  const [name, setName] = useState('');
  const [scenario, setScenario] = useState('');
  const [template, setTemplate] = useState('general');
  const create = async (client: Client) => {
    const body = { name: name.trim(), scenario, template, capabilities: [] };
    navigate(link(['studios', (await client.post<Studio>('/studios', body)).name]));
  };
  return (
    <FormDialog title={words.newStudio} submit={words.create} onSubmit={create}>
      <TextField label={words.name} placeholder="newsletter" value={name} onChange={setName} mono required autofocus />
      <TextField
        label={words.scenario}
        help={words.scenarioHelp}
        value={scenario}
        onChange={setScenario}
        rows={3}
        required
      />
      <SelectField
        label={words.template}
        help={words.templateHelp}
        options={templates.map((value) => ({ value, label: value }))}
        value={template}
        onChange={setTemplate}
      />
    </FormDialog>
  );
}

function StudioEntry({ studio, children }: { studio: Studio; children?: ComponentChildren }) {
  const { name, scenario, members, runs, active_at } = studio;
  const facts = [
    members.map((member) => member.name).join(', '),
    runs > 0 && words.runCount(runs),
    runs > 0 && active_at && formatTime(active_at),
  ];
  return (
    <Entry
      id={name}
      actions={children}
      title={
        <a href={link(['studios', name])} data-item>
          {name}
        </a>
      }
    >
      <p class="two-lines">{scenario}</p>
      <p class="facts">{facts.map((fact) => fact && <span>{fact}</span>)}</p>
    </Entry>
  );
}

function Lists({ studios }: { studios: Studio[] }) {
  const shipped = studios.filter(({ stored }) => !stored);
  const add = (template: string) => () => {
    act((client) => client.post('/studios', { template }));
  };
  return (
    <div class="page">
      <Section title={words.yours}>
        <p class="muted">{shipped.length === studios.length ? `${words.help} ${words.noneHelp}` : words.help}</p>
        <ul class="card entries">
          {studios
            .filter(({ stored }) => stored)
            .map((studio) => (
              <StudioEntry key={studio.name} studio={studio}>
                <Button href={link(['studios', studio.name])}>{words.open}</Button>
              </StudioEntry>
            ))}
        </ul>
      </Section>
      {shipped.length > 0 && (
        <Section title={words.shipped}>
          <ul class="card entries">
            {shipped.map((studio) => (
              <StudioEntry key={studio.name} studio={studio}>
                <Button icon={Plus} onClick={add(studio.name)}>
                  {words.add}
                </Button>
              </StudioEntry>
            ))}
          </ul>
        </Section>
      )}
    </div>
  );
}

function StudioList() {
  const live = useFresh((client) => client.items<Studio>('/studios'), changesStudios);
  const create = {
    label: words.newStudio,
    icon: Plus,
    keys: 'n',
    run: () => {
      openDialog(<NewStudio />);
    },
  };
  useCommands([create]);
  return (
    <>
      <PageHeader title={shellWords.studios}>
        <CommandButton command={create} />
      </PageHeader>
      {live.value ? <Lists studios={live.value} /> : <Missing live={live} />}
    </>
  );
}

export function StudiosPage() {
  const name = route.value.path[1];
  return name ? <StudioPage key={name} name={name} /> : <StudioList />;
}
