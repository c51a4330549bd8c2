import { Plus } from 'lucide-preact';
import { useState } from 'preact/hooks';

import { type Client, path } from '../../api/client';
import type { Agent } from '../../api/types';
import { useBuiltinAgents } from '../../state/agents';
import { useCommands } from '../../state/commands';
import { link, navigate, route } from '../../state/route';
import { words } from '../../strings/agents';
import { common } from '../../strings/common';
import { Missing, Section } from '../../ui/blocks';
import { Button, CommandButton } from '../../ui/button';
import { FormDialog, openDialog } from '../../ui/dialog';
import { Entry } from '../../ui/entries';
import { TextField } from '../../ui/fields';
import { Badge } from '../../ui/status';
import { Frame } from './frame';
import { ProfilePage } from './profile';

function NewAgent() {
  const [typed, setTyped] = useState('');
  const [description, setDescription] = useState('');
  const create = async (client: Client) => {
    const name = typed.trim().toLowerCase();
    // The same request would change one that exists.
    if ((await client.items<Agent>('/agents')).some((agent) => agent.name === name)) throw new Error(words.taken(name));
    await client.put(path`/agents/${name}`, { settings: { description } });
    navigate(link(['agents', name]));
  };
  return (
    <FormDialog title={words.add} submit={words.create} onSubmit={create}>
      <TextField
        label={words.name}
        placeholder="researcher"
        value={typed}
        onChange={setTyped}
        mono
        required
        autofocus
      />
      <TextField label={words.description} value={description} onChange={setDescription} optional />
    </FormDialog>
  );
}

function AgentList() {
  const agents = useBuiltinAgents();
  const add = {
    label: words.add,
    icon: Plus,
    keys: 'n',
    run: () => {
      openDialog(<NewAgent />);
    },
  };
  useCommands([add]);
  return (
    <Frame actions={<CommandButton command={add} />}>
      {agents.value ? (
        <div class="page">
          <Section title={words.builtIn}>
            <p class="muted">{words.builtInHelp}</p>
            <ul class="card entries">
              {agents.value.map(({ name, description, model, installed }) => (
                <Entry
                  key={name}
                  id={name}
                  actions={<Button href={link(['agents', name])}>{common.edit}</Button>}
                  title={
                    <>
                      <a href={link(['agents', name])} data-item>
                        {name}
                      </a>
                      {!installed && (
                        <a href={link(['providers'])}>
                          <Badge tone="warning">{words.noModel}</Badge>
                        </a>
                      )}
                    </>
                  }
                >
                  <p class="facts">
                    {description && <span>{description}</span>}
                    <span>{model || words.usualModel}</span>
                  </p>
                </Entry>
              ))}
            </ul>
          </Section>
        </div>
      ) : (
        <Missing live={agents} />
      )}
    </Frame>
  );
}

export function AgentsPage() {
  const name = route.value.path[1];
  return name ? <ProfilePage key={name} name={name} /> : <AgentList />;
}
