// What a studio or a member remembers: short notes, each with the run that taught it.
import { Pencil, Plus, Trash } from 'lucide-preact';
import { useState } from 'preact/hooks';

import type { Note } from '../../api/studio-types';
import type { Job } from '../../state/action';
import { runLink } from '../../state/route';
import { common } from '../../strings/common';
import { words } from '../../strings/studios';
import { Section } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { confirmation, FormDialog, openDialog } from '../../ui/dialog';
import { TextField } from '../../ui/fields';

interface Props {
  title: string;
  help: string;
  notes: Note[];
  save: (change: (notes: Note[]) => Note[]) => Job;
}

function NoteForm({ title, before, save }: Pick<Props, 'title' | 'save'> & { before?: Note }) {
  const [text, setText] = useState(before?.text ?? '');
  const change = (notes: Note[]) => {
    const at = notes.findIndex((note) => note.text === before?.text);
    return at < 0 ? [{ text, run: '' }, ...notes] : notes.with(at, { text, run: '' });
  };
  return (
    <FormDialog title={title} submit={common.save} onSubmit={save(change)}>
      <TextField label={words.note} value={text} onChange={setText} rows={3} required autofocus />
    </FormDialog>
  );
}

export function Notes({ title, help, notes, save }: Props) {
  const edit = (before?: Note) => () => {
    openDialog(<NoteForm title={title} before={before} save={save} />);
  };
  const forget = ({ text }: Note) =>
    confirmation(
      words.forget,
      text,
      words.forgetHelp,
      save((present) => present.filter((note) => note.text !== text)),
    );
  return (
    <Section
      title={title}
      aside={
        <Button kind="ghost" icon={Plus} onClick={edit()}>
          {words.add}
        </Button>
      }
    >
      <p class="muted">{notes.length > 0 ? help : `${help} ${words.noNotes}`}</p>
      <ul class="card entries">
        {notes.map((note) => (
          <li key={note.text} class="note row">
            <p class="grow">{note.text}</p>
            {note.run && (
              <a class="link small" href={runLink(note.run)} title={words.learnedIn(note.run)}>
                {note.run}
              </a>
            )}
            <Button kind="ghost" icon={Pencil} label={common.edit} onClick={edit(note)} />
            <Button kind="ghost" icon={Trash} label={words.forget} onClick={forget(note)} />
          </li>
        ))}
      </ul>
    </Section>
  );
}
