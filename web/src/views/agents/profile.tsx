// One built-in agent's settings. Only what was changed is sent, so the rest of its profile stays as it is written.
import { Brain, Puzzle, Trash } from 'lucide-preact';

import type { AgentSettings, Profile } from '../../api/agent-types';
import { type Client, path } from '../../api/client';
import { usualAgent } from '../../state/agents';
import { goTo, useCommands } from '../../state/commands';
import { kept } from '../../state/kept';
import { useFresh } from '../../state/live';
import { link, redirect } from '../../state/route';
import { words } from '../../strings/agents';
import { words as shellWords } from '../../strings/shell';
import { Missing, Section } from '../../ui/blocks';
import { confirmation } from '../../ui/dialog';
import { Checkbox, TextField } from '../../ui/fields';
import { Menu } from '../../ui/menu';
import { SettingsForm } from '../../ui/settings-form';
import { Frame } from './frame';
import { Knowledge } from './knowledge';
import { McpServers } from './mcp-servers';
import { ModelField } from './model-choice';

const numbers = ['temperature', 'top_p', 'max_output_tokens', 'max_steps', 'remember_every'] as const;
type TextName = (typeof numbers)[number] | 'description' | 'instructions' | 'model' | 'fallback_model' | 'reasoning';

/** Numbers are as they were typed. */
type Edits = Partial<Record<TextName, string>> & {
  tools?: AgentSettings['tools'];
  exec?: Partial<AgentSettings['exec']>;
};

/** By agent. */
const unsaved = kept<Partial<Record<string, Edits>>>('agent-edits', {});

function numberIn(edits: Edits, name: (typeof numbers)[number]) {
  const text = edits[name]?.trim();
  if (!text) return text;
  if (Number.isFinite(Number(text))) return Number(text);
  throw new Error(words.notNumber(words.settings[name], text));
}

function Settings({ name, settings }: Profile) {
  const edits = unsaved.value[name];
  const setEdits = (value?: Edits) => (unsaved.value = { ...unsaved.value, [name]: value });
  const change = (changes: Edits) => setEdits({ ...edits, ...changes });
  const field = (setting: TextName) => ({
    label: words.settings[setting],
    value: edits?.[setting] ?? String(settings[setting] ?? ''),
    onChange: (value: string) => change({ [setting]: value }),
  });
  const tools = { ...settings.tools, ...edits?.tools };
  const exec = { ...settings.exec, ...edits?.exec };
  const changeExec = (changes: Edits['exec']) => change({ exec: { ...edits?.exec, ...changes } });
  const save = async (client: Client) => {
    const parsed = Object.fromEntries(numbers.map((setting) => [setting, numberIn(edits ?? {}, setting)]));
    await client.put(path`/agents/${name}`, { settings: { ...edits, ...parsed } });
    if (unsaved.peek()[name] === edits) setEdits();
  };
  return (
    <SettingsForm isEdited={!!edits} onSave={save} onDiscard={() => setEdits()}>
      <Section title={words.character}>
        <div class="card stack">
          <TextField {...field('description')} />
          <TextField {...field('instructions')} help={words.instructionsHelp} rows={7} />
        </div>
      </Section>
      <Section title={words.settings.model}>
        <div class="card field-grid">
          <ModelField {...field('model')} usual={words.usualModel} />
          <ModelField {...field('fallback_model')} usual={words.usualFallback} />
          <TextField {...field('reasoning')} placeholder={words.providers} help={words.reasoningHelp} />
          <TextField {...field('temperature')} placeholder={words.providers} help={words.range(2)} />
          <TextField {...field('top_p')} placeholder={words.providers} help={words.range(1)} />
          <TextField {...field('max_output_tokens')} placeholder={words.providers} />
        </div>
      </Section>
      <Section title={words.tools}>
        <div class="card switches">
          {Object.entries(tools).map(([tool, isOn]) => (
            <Checkbox
              key={tool}
              value={isOn}
              onChange={(value) => change({ tools: { ...edits?.tools, [tool]: value } })}
              label={
                <>
                  <span class="mono">{tool}</span> <span class="small muted">{words.toolHelp[tool]}</span>
                </>
              }
            />
          ))}
        </div>
      </Section>
      <Section title={words.limits}>
        <div class="card field-grid">
          <TextField
            label={words.execMemory}
            help={words.execMemoryHelp}
            value={exec.memory}
            onChange={(memory) => changeExec({ memory })}
          />
          <TextField
            label={words.execTimeout}
            help={words.execTimeoutHelp}
            value={exec.timeout}
            onChange={(timeout) => changeExec({ timeout })}
          />
          <Checkbox label={words.execNetwork} value={exec.network} onChange={(network) => changeExec({ network })} />
          <TextField {...field('max_steps')} />
          <TextField {...field('remember_every')} help={words.rememberHelp} />
        </div>
      </Section>
    </SettingsForm>
  );
}

export function ProfilePage({ name }: { name: string }) {
  const live = useFresh((client) => client.get<Profile>(path`/agents/${name}`));
  const remove = confirmation(words.delete, name, words.deleteHelp, async (client) => {
    redirect(link(['agents']));
    await client.delete(path`/agents/${name}`);
    unsaved.value = { ...unsaved.value, [name]: undefined };
  });
  const actions = [
    { label: shellWords.skills, hint: name, icon: Puzzle, run: goTo(link(['skills'], { agent: name })) },
    { label: shellWords.memory, hint: name, icon: Brain, run: goTo(link(['memory'], { agent: name })) },
    name !== usualAgent && { label: words.delete, icon: Trash, danger: true, run: remove },
  ];
  useCommands(actions);
  const profile = live.value;
  return (
    <Frame item={name} actions={profile && <Menu items={actions} />}>
      {profile ? (
        <div class="page">
          <Settings {...profile} />
          <McpServers agent={name} servers={profile.settings.mcp_servers} />
          <Knowledge agent={name} folder={profile.folder} />
        </div>
      ) : (
        <Missing live={live} />
      )}
    </Frame>
  );
}
