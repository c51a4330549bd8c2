import { path } from '../../api/client';
import type { Approval } from '../../api/types';
import { useAction } from '../../state/action';
import { taskLink } from '../../state/route';
import { words } from '../../strings/ask';
import { Notice } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { TextField } from '../../ui/fields';
import { Markdown } from '../../ui/markdown';
import { deciding, keptFor } from './decision';

/** For a deliverable that the Leader has returned as often as it may. */
export function NotAcceptedForm({ approval }: { approval: Approval }) {
  const { run_id: runId, subject: worker, detail: feedback } = approval;
  const note = keptFor(approval, 'note', '');
  const { busy, error, run } = useAction();
  const sendBack = (event: Event) => {
    event.preventDefault();
    const text = [`The Leader returned your deliverable:\n${feedback}`, note.value.trim()].filter(Boolean).join('\n\n');
    if (!busy) void run((client) => client.post(path`/runs/${runId}/tasks/${worker}/retry`, { note: text }));
  };
  const decide = (verb: 'approve' | 'deny') => () => void run(deciding(approval, verb, { note: note.value }));
  return (
    <form class="stack" onSubmit={sendBack}>
      <div>
        <h2>{words.notAcceptedTitle(worker)}</h2>
        <p class="muted">
          {words.notAcceptedHelp}{' '}
          <a class="link" href={taskLink(runId, worker, 'diff')}>
            {words.seeWork}
          </a>
        </p>
      </div>
      <div class="leader-review">
        <Markdown text={feedback} />
      </div>
      <TextField
        bare
        label={words.noteForWorker}
        placeholder={words.noteForWorker}
        rows={2}
        value={note.value}
        onChange={(text) => (note.value = text)}
      />
      {error && <Notice tone="bad">{error}</Notice>}
      <footer class="row wrap">
        <Button kind="ghost" disabled={busy} onClick={decide('deny')}>
          {words.leaveOut}
        </Button>
        <Button disabled={busy} onClick={decide('approve')}>
          {words.takeAsItIs}
        </Button>
        <Button submit kind="primary" disabled={busy}>
          {words.sendBack}
        </Button>
      </footer>
    </form>
  );
}
