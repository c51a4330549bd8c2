import { useState } from 'preact/hooks';

import { path } from '../api/client';
import type { Approval, Task } from '../api/types';
import { useAction } from '../state/action';
import { useAgents } from '../state/agents';
import { useFresh } from '../state/live';
import { words } from '../strings/inbox';
import { Notice } from '../ui/blocks';
import { Button } from '../ui/button';
import { SelectField, TextField } from '../ui/fields';
import { deciding } from './ask/decision';

/** No id has a space. */
const everyPending = ' ';

/** Gives the tasks that came from a tracker their scopes. */
export function AssignForm({ approval }: { approval: Approval }) {
  const { run_id: runId } = approval;
  const loaded = useFresh((client) => client.items<Task>(path`/runs/${runId}/tasks`));
  const agents = useAgents();
  const [task, setTask] = useState('');
  const [paths, setPaths] = useState('');
  const [agent, setAgent] = useState('');
  const { busy, error, run } = useAction();
  const waiting = (loaded.value ?? []).filter(
    ({ status, allowed_paths: scope }) => scope.length === 0 && (status === 'pending' || status === 'blocked'),
  );
  const assign = (event: Event) => {
    event.preventDefault();
    if (busy) return;
    void run(async (client) => {
      if (!task) throw new Error(words.chooseTask);
      const reply = await client.post<{ assigned: string[] }>(path`/runs/${runId}/assign`, {
        ...(task === everyPending ? { all: true } : { tasks: [task] }),
        allowed_paths: paths.split('\n').filter((line) => line.trim()),
        agent,
      });
      setTask('');
      return words.assigned(reply.assigned.length);
    });
  };
  return (
    <form class="stack" onSubmit={assign}>
      <div>
        <h2>{words.needsScope}</h2>
        <p class="muted">{words.needsScopeHelp}</p>
      </div>
      <div class="approval-fields row wrap">
        <SelectField
          label={words.task}
          options={[
            { value: '', label: words.chooseTask },
            { value: everyPending, label: words.everyPending },
            ...waiting.map(({ id, title }) => ({ value: id, label: `${id}: ${title.slice(0, 60)}` })),
          ]}
          value={task}
          onChange={setTask}
        />
        <SelectField
          label={words.agent}
          options={[
            { value: '', label: words.outsideAgent },
            ...agents.filter(({ installed }) => installed).map(({ name }) => ({ value: name, label: name })),
          ]}
          value={agent}
          onChange={setAgent}
        />
      </div>
      <TextField label={words.pathsByLine} placeholder="src/api/**" rows={2} mono required value={paths} onChange={setPaths} />
      {error && <Notice tone="bad">{error}</Notice>}
      <footer class="row wrap">
        <Button kind="ghost" disabled={busy} onClick={() => void run(deciding(approval, 'deny', {}))}>
          {words.leaveRestOut}
        </Button>
        <Button submit kind="primary" disabled={busy}>
          {words.assign}
        </Button>
      </footer>
    </form>
  );
}
