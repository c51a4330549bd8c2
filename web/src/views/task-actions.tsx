import { CircleSlash, MessageSquare, Pencil, RotateCcw } from 'lucide-preact';
import type { FunctionComponent } from 'preact';
import { useState } from 'preact/hooks';

import { path } from '../api/client';
import type { Run, TaskDetail } from '../api/types';
import type { Job } from '../state/action';
import { useAgents } from '../state/agents';
import type { Command } from '../state/commands';
import { setQuery } from '../state/route';
import { words } from '../strings/task';
import { confirmation, FormDialog, openDialog } from '../ui/dialog';
import { SelectField, TextField } from '../ui/fields';
import { Prose } from '../ui/prose';
import { isReplayable, replayAction } from './record-actions';
import { agentOf, shapesPlan } from './task-facts';

interface Props {
  route: string;
  task: TaskDetail;
}

/** Starts a new attempt, and lets the page follow it. */
const attempting =
  (route: string, body: object): Job =>
  async (client) => {
    await client.post(route, body);
    setQuery({ attempt: undefined });
  };

function RetryDialog({ route, task }: Props) {
  const [note, setNote] = useState('');
  const [agent, setAgent] = useState('');
  const others = useAgents().filter(({ name, installed }) => installed && name !== task.agent);
  const options = [
    { value: '', label: words.sameAgent(agentOf(task)) },
    ...others.map(({ name }) => ({ value: name, label: name })),
  ];
  return (
    <FormDialog
      title={words.retryTitle(task.id)}
      submit={words.retry}
      onSubmit={attempting(`${route}/retry`, { note, agent: agent || undefined })}
    >
      <p class="muted">{words.retryHelp}</p>
      <TextField label={words.retryNote} value={note} onChange={setNote} rows={4} optional autofocus />
      {task.agent !== 'command' && others.length > 0 && (
        <SelectField label={words.agent} options={options} value={agent} onChange={setAgent} />
      )}
    </FormDialog>
  );
}

function NoteDialog({ route, task }: Props) {
  const [text, setText] = useState('');
  const send: Job = async (client) => {
    await client.post(`${route}/notes`, { text });
    return words.noteSent;
  };
  return (
    <FormDialog title={words.noteTitle(task.id)} submit={words.send} onSubmit={send}>
      <TextField
        label={words.noteLabel}
        help={words.noteHelp}
        value={text}
        onChange={setText}
        rows={4}
        required
        autofocus
      />
    </FormDialog>
  );
}

function EditDialog({ route, task }: Props) {
  const result = task.history.at(-1)?.result;
  const [summary, setSummary] = useState(result?.summary ?? '');
  const [notes, setNotes] = useState(result?.handoff_notes ?? '');
  const [patch, setPatch] = useState('');
  // git takes a patch whose last newline was lost in pasting for a corrupt one.
  const body = { summary, handoff_notes: notes, patch: patch.trim() ? patch.replace(/\n?$/, '\n') : undefined };
  return (
    <FormDialog wide title={words.editTitle(task.id)} submit={words.save} onSubmit={attempting(`${route}/edit`, body)}>
      <p class="muted">{words.editHelp}</p>
      <TextField label={words.summary} value={summary} onChange={setSummary} rows={3} autofocus />
      <TextField label={words.handoff} value={notes} onChange={setNotes} rows={3} optional />
      {task.role === 'Worker' && (
        <TextField
          label={words.patch}
          help={<Prose text={words.patchHelp} />}
          value={patch}
          onChange={setPatch}
          rows={6}
          mono
          optional
        />
      )}
    </FormDialog>
  );
}

/** What can be done to a task. Each is false while the task does not allow it. */
export function taskActions(run: Run, task: TaskDetail) {
  const route = path`/runs/${run.id}/tasks/${task.id}`;
  const ask = (Form: FunctionComponent<Props>) => () => {
    openDialog(<Form route={route} task={task} />);
  };
  const isOpen = task.status === 'pending' || task.status === 'running';
  // A plan is changed by feedback or as it is approved, and stands from then on.
  const hasDecided = shapesPlan(task) && (task.status === 'completed' || task.phase === 'deciding');
  const isRedoable = !isOpen && !run.landing && task.phase !== 'dependency' && !hasDecided;
  const name = `${run.id}/${task.id}`;
  const cancel = confirmation(words.cancel, name, words.cancelHelp, (client) => client.post(`${route}/cancel`));
  return {
    note: isOpen && { label: words.note, icon: MessageSquare, keys: 'm', run: ask(NoteDialog) },
    retry: isRedoable && { label: words.retry, icon: RotateCcw, keys: 'r', run: ask(RetryDialog) },
    edit: isRedoable && !shapesPlan(task) && { label: words.edit, icon: Pencil, keys: 'e', run: ask(EditDialog) },
    replay: isReplayable(run) && task.attempts > 0 && replayAction(run.id, task.id),
    cancel: isOpen && { label: words.cancel, icon: CircleSlash, danger: true, run: cancel },
  } satisfies Record<string, Command | false>;
}
