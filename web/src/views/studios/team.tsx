// A studio's Leader and members, and the skills that were written for them.
import { Plus, Trash } from 'lucide-preact';
import { useState } from 'preact/hooks';

import { type Client, path } from '../../api/client';
import type { Member, Studio, StudioSkill } from '../../api/studio-types';
import { useCommands } from '../../state/commands';
import { link, navigate } from '../../state/route';
import { common } from '../../strings/common';
import { words } from '../../strings/studios';
import { Section } from '../../ui/blocks';
import { Button, CommandButton } from '../../ui/button';
import { confirmation, FormDialog, openDialog } from '../../ui/dialog';
import { Entry } from '../../ui/entries';
import { TextField } from '../../ui/fields';
import { changeStudio } from './changes';

const memberLink = (studio: string, member: string) => link(['studios', studio, 'team', member]);

/** A member and a skill both start as a name, a description and instructions. */
function useNamedFields(before: StudioSkill = { name: '', description: '', instructions: '' }) {
  const [values, setValues] = useState(before);
  const field = (key: keyof StudioSkill) => ({
    label: words[key],
    value: values[key],
    onChange: (value: string) => {
      setValues({ ...values, [key]: value });
    },
  });
  return [{ ...values, name: values.name.trim() }, field] as const;
}

function NewMember({ studio }: { studio: string }) {
  const [member, field] = useNamedFields();
  const hire = async (client: Client) => {
    const { members } = await client.post<Studio>(path`/studios/${studio}/members`, member);
    navigate(memberLink(studio, members.at(-1)?.name ?? member.name));
  };
  return (
    <FormDialog title={words.addMember} submit={words.add} onSubmit={hire}>
      <TextField {...field('name')} placeholder="translator" mono required autofocus />
      <TextField {...field('description')} help={words.descriptionHelp} required />
      <TextField {...field('instructions')} rows={5} optional />
    </FormDialog>
  );
}

function SkillForm({ studio, before }: { studio: string; before?: StudioSkill }) {
  const [skill, field] = useNamedFields(before);
  const save = changeStudio(studio, ({ skills }) => {
    const at = skills.findIndex(({ name }) => name === before?.name);
    return { skills: at < 0 ? [...skills, skill] : skills.with(at, skill) };
  });
  return (
    <FormDialog title={before?.name ?? words.addSkill} submit={common.save} onSubmit={save} wide>
      {!before && <TextField {...field('name')} placeholder="house-style" mono required autofocus />}
      <TextField {...field('description')} required />
      <TextField {...field('instructions')} rows={12} required />
    </FormDialog>
  );
}

function Skills({ studio: { name: studio, skills } }: { studio: Studio }) {
  const edit = (before?: StudioSkill) => () => {
    openDialog(<SkillForm studio={studio} before={before} />);
  };
  const remove = (name: string) => {
    const without = (member: Member) => ({ ...member, skills: member.skills.filter((other) => other !== name) });
    const job = changeStudio(studio, (present) => ({
      skills: present.skills.filter((skill) => skill.name !== name),
      leader: without(present.leader),
      members: present.members.map(without),
    }));
    return confirmation(words.removeSkill, name, words.removeSkillHelp, job);
  };
  return (
    <Section
      title={words.ownSkills}
      aside={
        <Button kind="ghost" icon={Plus} onClick={edit()}>
          {words.addSkill}
        </Button>
      }
    >
      <p class="muted">{words.ownSkillsHelp}</p>
      <ul class="card entries">
        {skills.map((skill) => (
          <Entry
            key={skill.name}
            id={skill.name}
            title={skill.name}
            actions={
              <>
                <Button kind="ghost" icon={Trash} label={words.removeSkill} onClick={remove(skill.name)} />
                <Button onClick={edit(skill)}>{common.edit}</Button>
              </>
            }
          >
            <p class="muted two-lines">{skill.description}</p>
          </Entry>
        ))}
      </ul>
    </Section>
  );
}

function MemberEntry({ studio, member }: { studio: Studio; member: Member }) {
  const { name, description, instructions, agent, skills, lessons } = member;
  const href = memberLink(studio.name, name);
  const facts = [agent, skills.join(', '), lessons.length > 0 && words.lessonCount(lessons.length)];
  return (
    <Entry
      id={name}
      actions={<Button href={href}>{common.edit}</Button>}
      title={
        <a href={href} data-item>
          {name}
        </a>
      }
    >
      <p class="muted two-lines">{description || instructions}</p>
      <p class="facts">{facts.map((fact) => fact && <span>{fact}</span>)}</p>
    </Entry>
  );
}

export function Team({ studio }: { studio: Studio }) {
  const add = {
    label: words.addMember,
    icon: Plus,
    keys: 'n',
    run: () => {
      openDialog(<NewMember studio={studio.name} />);
    },
  };
  useCommands([add]);
  return (
    <div class="page">
      <Section title={words.team} aside={<CommandButton kind="ghost" command={add} />}>
        <p class="muted">{words.teamHelp}</p>
        <ul class="card entries">
          {[studio.leader, ...studio.members].map((member) => (
            <MemberEntry key={member.name} studio={studio} member={member} />
          ))}
        </ul>
      </Section>
      <Skills studio={studio} />
    </div>
  );
}
