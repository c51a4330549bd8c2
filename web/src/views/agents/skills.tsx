import { Plus, Puzzle, Trash } from 'lucide-preact';
import { useRef, useState } from 'preact/hooks';

import type { Profile, Skill, SkillDetail, SkillScope } from '../../api/agent-types';
import { type Client, path } from '../../api/client';
import type { Page } from '../../api/types';
import { act } from '../../state/action';
import { useCommands } from '../../state/commands';
import { never, useFresh } from '../../state/live';
import { link, redirect, route } from '../../state/route';
import { words as shellWords } from '../../strings/shell';
import { words } from '../../strings/skills';
import { Empty, Missing, Notice, Properties, Section } from '../../ui/blocks';
import { Button, CommandButton } from '../../ui/button';
import { confirmation, FormDialog, openDialog } from '../../ui/dialog';
import { Entry } from '../../ui/entries';
import { Checkbox, FileField, Segments, SelectField, TextField } from '../../ui/fields';
import { Markdown } from '../../ui/markdown';
import { Prose } from '../../ui/prose';
import { Badge } from '../../ui/status';
import { AgentChoice, chosenAgent, Frame } from './frame';
import { base64Of } from './uploads';

const scopes = ['global', 'project', 'agent'] as const;

const listLink = () => link(['skills'], { agent: route.value.query.agent });

function AddSkill({ agent }: { agent: string }) {
  const [way, setWay] = useState<'source' | 'zip'>('source');
  const [source, setSource] = useState('');
  const [[zip], setFiles] = useState<File[]>([]);
  const [scope, setScope] = useState<SkillScope>('global');
  const [replace, setReplace] = useState(false);
  const add = async (client: Client) => {
    const from = way === 'zip' && zip ? { zip_base64: await base64Of(zip) } : { source: source.trim() };
    const { items } = await client.post<Page<Skill>>('/skills', {
      ...from,
      scope,
      replace,
      agent: scope === 'agent' ? agent : undefined,
    });
    return words.added(items.map(({ name }) => name).join(', '));
  };
  const ways = (['source', 'zip'] as const).map((value) => ({ value, label: words.ways[value] }));
  return (
    <FormDialog title={words.add} submit={words.submit} onSubmit={add}>
      <Segments label={words.from} options={ways} value={way} onChange={setWay} />
      {way === 'zip' ? (
        <FileField label={words.zip} accept=".zip" onChange={setFiles} />
      ) : (
        <TextField
          label={words.source}
          help={words.sourceHelp}
          value={source}
          onChange={setSource}
          mono
          required
          autofocus
        />
      )}
      <SelectField
        label={words.scope}
        options={scopes.map((value) => ({ value, label: words.scopes(agent)[value] }))}
        value={scope}
        onChange={setScope}
      />
      <Checkbox label={words.replace} value={replace} onChange={setReplace} />
    </FormDialog>
  );
}

/** Each switch rewrites one list, so they go one at a time. */
const switchSkill = (client: Client, agent: string, name: string, isOn: boolean) =>
  navigator.locks.request('agentd.skills', async () => {
    const { settings } = await client.get<Profile>(path`/agents/${agent}`);
    const others = settings.disabled_skills.filter((other) => other.toLowerCase() !== name.toLowerCase());
    await client.put(path`/agents/${agent}`, { settings: { disabled_skills: isOn ? others : [...others, name] } });
  });

function Controls({ skill, agent }: { skill: Skill; agent: string }) {
  const { name, origin } = skill;
  // Shown while it is being saved, when another switch may bring an older list, and then until the next list.
  const [wish, setWish] = useState<{ isOn: boolean; savedOver?: Skill }>();
  const latest = useRef(skill);
  latest.current = skill;
  const change = (isOn: boolean) => {
    const unsaved = { isOn };
    setWish(unsaved);
    act((client) =>
      switchSkill(client, agent, name, isOn).finally(() => {
        setWish((shown) => (shown === unsaved ? { isOn, savedOver: latest.current } : shown));
      }),
    );
  };
  const remove = confirmation(words.remove, name, words.removeHelp(skill.folder), async (client) => {
    redirect(listLink());
    await client.delete(path`/skills/${name}`, { scope: origin, agent: origin === 'agent' ? agent : undefined });
  });
  return (
    <>
      {origin !== 'bundled' && <Button kind="ghost" icon={Trash} label={words.remove} onClick={remove} />}
      {!skill.problem && (
        <Checkbox
          label={
            <>
              {words.on}
              <span class="unseen">: {name}</span>
            </>
          }
          value={wish && (wish.savedOver ?? skill) === skill ? wish.isOn : skill.enabled}
          onChange={change}
        />
      )}
    </>
  );
}

function Troubles({ skill }: { skill: Skill }) {
  return (
    <>
      {skill.problem && (
        <p class="small tone-bad">
          <Prose text={skill.problem} />
        </p>
      )}
      {skill.warnings.map((warning) => (
        <p class="small tone-warning">
          <Prose text={warning} />
        </p>
      ))}
    </>
  );
}

function SkillPage({ name, agent }: { name: string; agent: string }) {
  const live = useFresh((client) => client.get<SkillDetail>(path`/skills/${name}`, { agent }));
  const skill = live.value;
  return (
    <Frame item={name} actions={skill && <Controls skill={skill} agent={agent} />}>
      {skill ? (
        <div class="page">
          <div class="card stack">
            <p>{skill.description}</p>
            <Troubles skill={skill} />
            <Properties
              items={[
                [words.origin, words.origins[skill.origin]],
                [words.folder, skill.folder && <span class="mono">{skill.folder}</span>],
                [words.files, skill.files.length > 0 && skill.files.map((file) => <p class="mono">{file}</p>)],
              ]}
            />
          </div>
          <Markdown text={skill.text.replace(/^\uFEFF?---\r?\n.*?\n---\r?\n/s, '')} />
        </div>
      ) : (
        <Missing live={live} />
      )}
    </Frame>
  );
}

function SkillList({ agent }: { agent: string }) {
  const live = useFresh(async (client) => ({ agent, skills: await client.items<Skill>('/skills', { agent }) }), never, [
    agent,
  ]);
  const skills = live.value?.agent === agent ? live.value.skills : undefined;
  const add = {
    label: words.add,
    icon: Plus,
    keys: 'n',
    run: () => {
      openDialog(<AddSkill agent={agent} />);
    },
  };
  useCommands([add]);
  return (
    <Frame actions={<CommandButton command={add} />}>
      <div class="page">
        <div class="filters row wrap">
          <AgentChoice />
        </div>
        {live.error && <Notice tone="bad">{live.error.message}</Notice>}
        {skills?.length === 0 && <Empty icon={Puzzle} title={words.none} help={words.help} />}
        {!!skills?.length && (
          <Section title={shellWords.skills}>
            <p class="muted">{words.help}</p>
            <ul class="card entries">
              {skills.map((skill) => (
                <Entry
                  key={`${skill.origin}/${skill.name}`}
                  id={skill.name}
                  actions={<Controls skill={skill} agent={agent} />}
                  title={
                    <>
                      <a href={link(['skills', skill.name], { agent: route.value.query.agent })} data-item>
                        {skill.name}
                      </a>
                      <Badge>{words.origins[skill.origin]}</Badge>
                    </>
                  }
                >
                  <p class="muted two-lines">{skill.description}</p>
                  <Troubles skill={skill} />
                </Entry>
              ))}
            </ul>
          </Section>
        )}
      </div>
    </Frame>
  );
}

export function SkillsPage() {
  const name = route.value.path[1];
  const agent = chosenAgent();
  return name ? <SkillPage key={`${agent}/${name}`} name={name} agent={agent} /> : <SkillList agent={agent} />;
}
