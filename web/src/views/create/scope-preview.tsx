import { File, Lock } from 'lucide-preact';

import type { ScopeMatch } from '../../api/review-types';
import { never, useLive } from '../../state/live';
import { words } from '../../strings/create';
import { Badge, Icon } from '../../ui/status';
import { useSettled } from './settled';

/** Where a scope is matched: in a run's files, or at a base. */
export type Ground = { run: string } | { base: string };

export function ScopePreview({ allowed, blocked, ground }: { allowed: string[]; blocked: string[]; ground: Ground }) {
  const request = useSettled(JSON.stringify({ allowed_paths: allowed, blocked_paths: blocked, ...ground }));
  // A pattern that is refused has its error beside its field.
  const match = useLive((client) => client.post<ScopeMatch>('/preview/scope', request), never, [request]).value;
  if (!match) return null;
  return (
    <div class="scope-preview small" role="group" aria-label={words.scopePreview}>
      <p class="row wrap" role="status">
        <strong>{words.matches(match.total - match.blocked)}</strong>
        {match.blocked > 0 && <Badge tone="warning">{words.blocked(match.blocked)}</Badge>}
      </p>
      {match.unmatched.length > 0 && <p class="muted">{words.unmatched(match.unmatched.join(', '))}</p>}
      {match.total > 0 && (
        <ul tabIndex={0} aria-label={words.scopePreview}>
          {match.files.map((file) => (
            <li key={file.path} class={file.blocked ? 'row tone-warning' : 'row muted'}>
              <Icon of={file.blocked ? Lock : File} />
              <span class="mono">{file.path}</span>
              {file.blocked && <span class="unseen">{words.blocked(1)}</span>}
            </li>
          ))}
          {match.total > match.files.length && <li class="muted">{words.more(match.total - match.files.length)}</li>}
        </ul>
      )}
    </div>
  );
}
