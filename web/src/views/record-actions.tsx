// What can be done with the record of a run or a chat.
import { Columns2, Rewind } from 'lucide-preact';

import { path } from '../api/client';
import type { Run } from '../api/types';
import type { Job } from '../state/action';
import { type Command, goTo } from '../state/commands';
import { navigate, runLink } from '../state/route';
import { words } from '../strings/run';
import { FormDialog, openDialog } from '../ui/dialog';

export const compareAction = (id: string): Command => ({
  label: words.compare,
  icon: Columns2,
  run: goTo(runLink(id, 'compare')),
});

export const isReplayable = (run: Run) => !!run.ended_at && run.workspace !== 'checkout';

/** With `from`, the replay goes on live at that task. */
export function replayAction(id: string, from?: string): Command {
  const start: Job = async (client) => {
    navigate(runLink((await client.post<Run>(path`/runs/${id}/replay`, { from })).id));
  };
  const ask = () => {
    openDialog(
      <FormDialog title={words.replayTitle(id)} submit={words.replay} onSubmit={start}>
        <p class="muted">{from ? words.replayFromHelp(from) : words.replayHelp}</p>
      </FormDialog>,
    );
  };
  return { label: from ? words.replayFrom : words.replay, icon: Rewind, run: ask };
}
