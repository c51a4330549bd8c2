import './agents.css';

import { Cpu } from 'lucide-preact';
import { useLayoutEffect, useState } from 'preact/hooks';

import type { Models, Provider } from '../../api/agent-types';
import { path } from '../../api/client';
import { useAction } from '../../state/action';
import { never, useFresh, useLive } from '../../state/live';
import { words } from '../../strings/models';
import { Notice } from '../../ui/blocks';
import { openDialog } from '../../ui/dialog';
import { Icon, StatusIcon } from '../../ui/status';
import { Chooser } from '../palette';

export const useModels = () => useFresh((client) => client.get<Models>('/models'));

/** Asks one provider for its models, and shows only the wait or the failure. */
function Listing({ provider, onListed }: { provider: string; onListed: (ids: string[]) => void }) {
  const { busy, error, run } = useAction();
  useLayoutEffect(() => {
    void run(async (client) => {
      onListed((await client.items<{ id: string }>(path`/providers/${provider}/models`)).map(({ id }) => id));
    });
  }, []);
  if (error) return <Notice tone="warning">{error}</Notice>;
  return busy ? (
    <span class="row muted">
      <StatusIcon status="running" />
      {provider}
    </span>
  ) : null;
}

interface ChoiceProps {
  label: string;
  /** What an empty value stands for. */
  usual?: string;
  /** Leaves out the choice of an empty value. */
  required?: boolean;
  /** Lists this one's models alone. */
  provider?: string;
  onChange: (model: string) => void;
}

function ModelChooser({ label, usual, required, provider, onChange }: ChoiceProps) {
  const { value } = useLive(
    (client) => Promise.all([client.items<Provider>('/providers'), client.get<Models>('/models')]),
    never,
  );
  const [providers = [], models] = value ?? [];
  const [listed, setListed] = useState<string[]>([]);
  const option = (model: string, hint?: string) => ({
    label: model,
    hint,
    run: () => {
      onChange(model);
    },
  });
  const options = [
    ...(usual && !required ? [{ ...option('', usual), label: words.usual }] : []),
    ...Object.entries(provider ? {} : (models?.aliases ?? {})).map(([alias, model]) => option(alias, model)),
    ...listed.toSorted().map((model) => option(model)),
  ];
  const typed = (text: string) =>
    option(provider && !text.startsWith(`${provider}/`) ? `${provider}/${text}` : text, words.asTyped);
  return (
    <Chooser title={label} hint={words.find(label)} commands={options} typed={typed}>
      <div class="model-listings row wrap">
        {providers
          .filter(({ name, ready }) => (provider ? name === provider : ready))
          .map((each) => (
            <Listing
              key={each.name}
              provider={each.name}
              onListed={(ids) => {
                setListed((before) => [...before, ...ids]);
              }}
            />
          ))}
      </div>
    </Chooser>
  );
}

export const chooseModel = (choice: ChoiceProps) => () => {
  openDialog(<ModelChooser {...choice} />);
};

export function ModelButton({ value, ...choice }: ChoiceProps & { value: string }) {
  const shown = value || choice.usual;
  return (
    <button
      type="button"
      class="button plain model-button"
      aria-label={`${choice.label}: ${shown ?? ''}`}
      aria-haspopup="dialog"
      onClick={chooseModel(choice)}
    >
      <Icon of={Cpu} tone="neutral" />
      <span class={value ? 'one-line' : 'one-line muted'}>{shown}</span>
    </button>
  );
}

export function ModelField(props: ChoiceProps & { value: string }) {
  return (
    <div class="field">
      <label aria-hidden="true">{props.label}</label>
      <ModelButton {...props} />
    </div>
  );
}
