// The text that hands a task to an agent in some client.
import { useState } from 'preact/hooks';

import { path } from '../api/client';
import type { Settings } from '../api/review-types';
import { eventsOf, never, useLive } from '../state/live';
import { words } from '../strings/delivery';
import { Missing, Snippet } from '../ui/blocks';
import { CopyButton } from '../ui/button';
import { SelectField } from '../ui/fields';
import type { TaskProps } from './registry';

export function PromptTab({ run, task }: TaskProps) {
  const [chosen, choose] = useState('');
  const clients = useLive((client) => client.get<Settings>('/settings'), never).value?.clients ?? [];
  const live = useLive(
    (client) => client.get<{ prompt: string }>(path`/runs/${run.id}/tasks/${task.id}/prompt`, { client: chosen }),
    eventsOf(run.id, 'attempt.ended', 'approval.decided'),
    [run.id, task.id, chosen],
  );
  if (!live.value) return <Missing live={live} />;
  const options = [{ value: '', label: words.anyClient }, ...clients.map((value) => ({ value, label: value }))];
  return (
    <>
      <div class="toolbar">
        {!task.agent && <SelectField bare label={words.client} options={options} value={chosen} onChange={choose} />}
        <CopyButton text={live.value.prompt}>{words.copyPrompt}</CopyButton>
      </div>
      <div class="page">
        <Snippet caption={task.agent ? words.launched : words.handOver} text={live.value.prompt} />
      </div>
    </>
  );
}
