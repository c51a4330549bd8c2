import { KeyRound, List, Pencil, Plug, Plus, Trash } from 'lucide-preact';
import { useState } from 'preact/hooks';

import type { Provider } from '../../api/agent-types';
import { type Client, path } from '../../api/client';
import { act } from '../../state/action';
import { useCommands } from '../../state/commands';
import { useFresh } from '../../state/live';
import { common } from '../../strings/common';
import { words } from '../../strings/models';
import { Missing, Section } from '../../ui/blocks';
import { CommandButton } from '../../ui/button';
import { confirmation, FormDialog, openDialog } from '../../ui/dialog';
import { Entry } from '../../ui/entries';
import { SelectField, TextField } from '../../ui/fields';
import { Menu } from '../../ui/menu';
import { Badge } from '../../ui/status';
import { Frame } from './frame';
import { chooseModel, useModels } from './model-choice';
import { ModelSettings, setModels } from './model-settings';

const dialects = [
  { value: 'openai', label: 'OpenAI Chat Completions' },
  { value: 'anthropic', label: 'Anthropic Messages' },
];

/** Without a `provider`, it adds one. */
function ProviderForm({ provider, taken }: { provider?: Provider; taken: string[] }) {
  const before = { dialect: provider?.dialect, base_url: provider?.base_url, api_key_env: provider?.api_key_env };
  const [name, setName] = useState(provider?.name ?? '');
  const [key, setKey] = useState('');
  const [changes, setChanges] = useState<Partial<Provider>>(provider ? {} : { dialect: 'openai' });
  const field = (setting: keyof typeof before) => ({
    value: changes[setting] ?? before[setting] ?? '',
    onChange: (value: string) => {
      setChanges({ ...changes, [setting]: value.trim() });
    },
  });
  const save = async (client: Client) => {
    if (!provider && taken.includes(name.trim().toLowerCase())) throw new Error(words.taken(name.trim()));
    await client.put(path`/providers/${name.trim()}`, { ...changes, key: key.trim() || undefined });
    return common.saved;
  };
  const keyHelp =
    provider?.key_source === 'environment'
      ? words.keyFromEnvironment(provider.api_key_env)
      : provider?.has_key
        ? words.keyKept
        : words.keyHelp;
  return (
    <FormDialog title={provider?.name ?? words.add} submit={common.save} onSubmit={save}>
      {!provider && (
        <TextField label={words.name} help={words.nameHelp} value={name} onChange={setName} mono required autofocus />
      )}
      {!provider?.preset && <SelectField label={words.dialect} options={dialects} {...field('dialect')} />}
      <TextField
        label={words.address}
        placeholder="https://example.com/v1"
        mono
        required={!provider?.preset}
        {...field('base_url')}
      />
      <TextField
        label={words.key}
        help={keyHelp}
        value={key}
        onChange={setKey}
        secret
        mono
        optional={!provider?.needs_key}
        autofocus={provider?.needs_key}
      />
      <TextField label={words.variable} help={words.variableHelp} mono optional {...field('api_key_env')} />
    </FormDialog>
  );
}

function ProviderEntry({ provider }: { provider: Provider }) {
  const { name, ready, key_source } = provider;
  const edit = () => {
    openDialog(<ProviderForm provider={provider} taken={[]} />);
  };
  const list = chooseModel({
    label: words.chooseDefault,
    provider: name,
    onChange: (model) => {
      setModels({ default: model });
    },
  });
  const more = [
    { label: common.edit, icon: Pencil, run: edit },
    key_source === 'file' && {
      label: words.removeKey,
      icon: KeyRound,
      danger: true,
      run: confirmation(words.removeKey, name, words.removeKeyHelp, (client) =>
        client.put(path`/providers/${name}`, { key: '' }),
      ),
    },
    (ready || !provider.preset) && {
      label: words.remove,
      icon: Trash,
      danger: true,
      run: confirmation(words.remove, name, words.removeHelp, (client) => client.delete(path`/providers/${name}`)),
    },
  ];
  // A local server is not asked until it is listed in the config.
  const use = () => {
    act((client) => client.put(path`/providers/${name}`, {}).then(list));
  };
  const main = ready
    ? { label: words.models, icon: List, run: list }
    : provider.needs_key
      ? { label: words.addKey, icon: KeyRound, run: edit }
      : { label: words.use, icon: Plug, run: use };
  const actions = (
    <>
      <CommandButton command={main} />
      <Menu items={more} />
    </>
  );
  return (
    <Entry
      id={name}
      title={
        <>
          {name}
          {ready && <Badge tone="good">{words.ready}</Badge>}
          {key_source && <Badge>{key_source === 'file' ? words.keyInFile : words.keyIn(provider.api_key_env)}</Badge>}
        </>
      }
      actions={actions}
    >
      <p class="small muted one-line" title={provider.base_url}>
        {provider.base_url}
      </p>
    </Entry>
  );
}

export function ProvidersPage() {
  const providers = useFresh((client) => client.items<Provider>('/providers'));
  const live = useModels();
  const models = live.value;
  const add = {
    label: words.add,
    icon: Plus,
    keys: 'n',
    run: () => {
      openDialog(<ProviderForm taken={providers.value?.map(({ name }) => name) ?? []} />);
    },
  };
  useCommands([add]);
  return (
    <Frame actions={<CommandButton command={add} />}>
      {providers.value && models ? (
        <div class="page">
          <ModelSettings models={models}>
            <Section title={words.providers}>
              <ul class="card entries">
                {providers.value.map((provider) => (
                  <ProviderEntry key={provider.name} provider={provider} />
                ))}
              </ul>
            </Section>
          </ModelSettings>
        </div>
      ) : (
        <Missing live={providers.value ? live : providers} />
      )}
    </Frame>
  );
}
