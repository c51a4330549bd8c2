import { Undo2 } from 'lucide-preact';
import { useState } from 'preact/hooks';

import { type Client, path } from '../../api/client';
import type { Run, Task } from '../../api/types';
import type { Command } from '../../state/commands';
import { never, useLive } from '../../state/live';
import { words } from '../../strings/review';
import { FormDialog, openDialog } from '../../ui/dialog';
import { Checkbox, SelectField, TextField } from '../../ui/fields';
import { useToggles } from '../../ui/file-tree';
import { Prose } from '../../ui/prose';
import { takesWork } from '../delivery-actions';
import { placeText, SeverityBadge } from './finding-card';
import type { Placed } from './findings';

export async function sendBack(
  client: Client,
  runId: string,
  request: { findings: string[]; worker?: string; note?: string },
) {
  const { workers } = await client.post<{ workers: string[] }>(path`/runs/${runId}/rework`, request);
  return words.sentBack(workers.join(', '));
}

/** Of several findings, those whose lines have changed since start unticked: they may be mended already. */
function SendBackDialog({ runId, open }: { runId: string; open: Placed[] }) {
  const [turned, turn] = useToggles();
  const [note, setNote] = useState('');
  const [named, setNamed] = useState('');
  const workers =
    useLive((client) => client.all<Task>(path`/runs/${runId}/tasks`, { role: 'Worker' }), never).value ?? [];
  const worker = named || workers[0]?.id;
  const isChosen = (placed: Placed) => turned.has(placed.id) === (placed.outdated && open.length > 1);
  const chosen = open.filter(isChosen);
  const submit = (client: Client) => {
    if (chosen.length === 0) throw new Error(words.chooseFinding);
    return sendBack(client, runId, { findings: chosen.map(({ id }) => id), worker, note });
  };
  return (
    <FormDialog title={words.sendBackTitle} submit={words.sendBack} onSubmit={submit}>
      <p class="muted">{words.sendBackHelp}</p>
      <ul class="finding-choices">
        {open.map((placed) => (
          <li key={placed.id}>
            <Checkbox
              value={isChosen(placed)}
              onChange={() => {
                turn(placed.id);
              }}
              label={
                <>
                  <SeverityBadge finding={placed.finding} /> <Prose text={placed.finding.title} />
                  <span class="facts">
                    {placed.path && <span>{placeText(placed.path, placed.line)}</span>}
                    {placed.finding.worker && <span>{words.forWorker(placed.finding.worker)}</span>}
                    {placed.outdated && <span>{words.outdated}</span>}
                  </span>
                </>
              }
            />
          </li>
        ))}
      </ul>
      {chosen.some(({ finding }) => !finding.worker) && (
        <SelectField
          label={words.workerForRest}
          value={worker ?? ''}
          onChange={setNamed}
          options={workers.map(({ id }) => ({ value: id, label: id }))}
        />
      )}
      <TextField label={words.note} optional value={note} onChange={setNote} rows={2} />
    </FormDialog>
  );
}

/** False if none of these findings is open, or the run takes no more work. */
export function sendBackCommand(run: Run, placed: Placed[]): Command | false {
  const open = placed.filter(({ finding }) => finding.status === 'open');
  const ask = () => {
    openDialog(<SendBackDialog runId={run.id} open={open} />);
  };
  return (
    takesWork(run) && open.length > 0 && { label: words.sendBackCount(open.length), icon: Undo2, keys: 'b', run: ask }
  );
}
