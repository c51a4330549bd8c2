import { Code } from 'lucide-preact';

import { path } from '../../api/client';
import { never, useLive } from '../../state/live';
import { words } from '../../strings/review';
import { Missing, Notice, Snippet } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { closeDialog, Dialog, openDialog } from '../../ui/dialog';

const editors = { vscode: 'VS Code', cursor: 'Cursor' };

interface Place {
  runId: string;
  tree: string;
  file: string;
  line: number;
}

function EditorDialog({ runId, tree, file, line }: Place) {
  const live = useLive(
    (client) => client.post<{ file: string; copy: boolean }>(path`/runs/${runId}/editor`, { path: file, tree }),
    never,
  );
  const place = live.value;
  const suffix = `:${Math.max(line, 1)}`;
  return (
    <Dialog title={words.openInEditor}>
      {!place && <Missing live={live} />}
      {place?.copy && <Notice tone="neutral">{words.opensCopy}</Notice>}
      {place && (
        <>
          <div class="row wrap">
            {Object.entries(editors).map(([scheme, name]) => (
              <Button
                icon={Code}
                href={`${scheme}://file${place.file.split('/').map(encodeURIComponent).join('/')}${suffix}`}
                onClick={closeDialog}
              >
                {name}
              </Button>
            ))}
          </div>
          <Snippet text={place.file + suffix} />
        </>
      )}
    </Dialog>
  );
}

export function EditorButton(place: Place) {
  const open = () => {
    openDialog(<EditorDialog {...place} />);
  };
  return <Button kind="ghost" icon={Code} label={words.openInEditor} onClick={open} />;
}
