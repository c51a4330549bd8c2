// One member of a studio. Only what was changed is sent, so what a run teaches meanwhile stays.
import { Trash } from 'lucide-preact';

import type { Skill } from '../../api/agent-types';
import { type Client, path } from '../../api/client';
import type { Member, Studio } from '../../api/studio-types';
import { useAgents } from '../../state/agents';
import { useCommands } from '../../state/commands';
import { kept } from '../../state/kept';
import { useFresh } from '../../state/live';
import { link, redirect } from '../../state/route';
import { words as shellWords } from '../../strings/shell';
import { words } from '../../strings/studios';
import { Section } from '../../ui/blocks';
import { confirmation } from '../../ui/dialog';
import { Checkbox, SelectField, TextField } from '../../ui/fields';
import { Menu } from '../../ui/menu';
import { namedOptions } from '../../ui/named-options';
import { SettingsForm } from '../../ui/settings-form';
import { PageHeader } from '../page-header';
import { changeStudio, findMember } from './changes';
import { Notes } from './notes';

/** By studio and member. */
const unsaved = kept<Partial<Record<string, Partial<Member>>>>('member-edits', {});

interface Props {
  studio: Studio;
  member: Member;
}

function SkillChoice({ studio, member, onChange }: Props & { onChange: (skills: string[]) => void }) {
  const installed = useFresh((client) => client.items<Skill>('/skills')).value ?? [];
  const known = [...studio.skills, ...installed];
  const names = [...new Set([...known.map(({ name }) => name), ...member.skills])];
  if (names.length === 0) return <p class="muted">{words.noSkills}</p>;
  return (
    <div class="card switches">
      {names.map((name) => (
        <Checkbox
          key={name}
          value={member.skills.includes(name)}
          onChange={(isOn) => {
            onChange(isOn ? [...member.skills, name] : member.skills.filter((other) => other !== name));
          }}
          label={
            <>
              <span class="mono">{name}</span>{' '}
              <span class="small muted one-line">{known.find((skill) => skill.name === name)?.description}</span>
            </>
          }
        />
      ))}
    </div>
  );
}

export function MemberPage({ studio, member }: Props) {
  const agents = useAgents();
  const key = `${studio.name}/${member.name}`;
  const route = path`/studios/${studio.name}/members/${member.name}`;
  const home = link(['studios', studio.name]);
  const edits = unsaved.value[key];
  const shown = { ...member, ...edits };
  const setEdits = (value?: Partial<Member>) => (unsaved.value = { ...unsaved.value, [key]: value });
  const field = (name: 'description' | 'agent' | 'instructions' | 'soul') => ({
    label: words[name],
    value: shown[name],
    onChange: (value: string) => setEdits({ ...edits, [name]: value }),
  });
  const save = async (client: Client) => {
    await client.patch(route, edits ?? {});
    if (unsaved.peek()[key] === edits) setEdits();
  };
  const remove = member !== studio.leader && {
    label: words.removeMember,
    icon: Trash,
    danger: true,
    run: confirmation(words.removeMember, member.name, words.removeMemberHelp, async (client) => {
      await client.delete(route);
      setEdits();
      redirect(home);
    }),
  };
  useCommands([remove]);
  return (
    <>
      <PageHeader title={member.name} parent={{ label: studio.name, href: home }}>
        {remove && <Menu items={[remove]} />}
      </PageHeader>
      <div class="page">
        <SettingsForm isEdited={!!edits} onSave={save} onDiscard={() => setEdits()}>
          <div class="card stack">
            <TextField {...field('description')} help={words.descriptionHelp} />
            <div class="field-grid">
              <SelectField {...field('agent')} options={namedOptions(agents, words.runsAgent, shown.agent)} />
            </div>
            <TextField {...field('instructions')} help={words.instructionsHelp} rows={8} />
            <TextField {...field('soul')} help={words.soulHelp} rows={4} />
          </div>
          <Section title={shellWords.skills}>
            <SkillChoice studio={studio} member={shown} onChange={(skills) => setEdits({ ...edits, skills })} />
          </Section>
        </SettingsForm>
        <Notes
          {...words.lists.lessons}
          notes={member.lessons}
          save={(change) =>
            changeStudio(
              studio.name,
              (present) => ({ lessons: change(findMember(present, member.name)?.lessons ?? []) }),
              member.name,
            )
          }
        />
      </div>
    </>
  );
}
