// What the pages about the built-in agent share.
import './agents.css';

import type { ComponentChildren } from 'preact';

import { useBuiltinAgents, usualAgent } from '../../state/agents';
import { link, route, setQuery } from '../../state/route';
import { words } from '../../strings/agents';
import { words as shellWords } from '../../strings/shell';
import { SelectField } from '../../ui/fields';
import { Tabs } from '../../ui/tabs';
import { PageHeader } from '../page-header';
import { pages } from '../registry';

interface Props {
  /** For a page about one item of its tab. */
  item?: string;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Frame({ item, actions, children }: Props) {
  const {
    path: [current = ''],
    query: { agent },
  } = route.value;
  const tabs = pages
    .filter(({ id, under }) => (under ?? id) === 'agents')
    .map(({ id, label, icon }) => ({ id, label: label(), icon, href: link([id], { agent }) }));
  const tab = tabs.find(({ id }) => id === current);
  return (
    <>
      <PageHeader title={item ?? tab?.label ?? ''} parent={item ? tab : undefined}>
        {actions}
      </PageHeader>
      <Tabs label={shellWords.agents} tabs={tabs} current={current} keysOnly />
      {children}
    </>
  );
}

export const chosenAgent = () => route.value.query.agent ?? usualAgent;

export function AgentChoice() {
  const names = new Set([...(useBuiltinAgents().value ?? []).map(({ name }) => name), chosenAgent()]);
  const options = [...names].map((name) => ({ value: name, label: name }));
  return (
    <SelectField
      label={words.agent}
      options={options}
      value={chosenAgent()}
      onChange={(agent) => {
        setQuery({ agent });
      }}
    />
  );
}
