import { GitPullRequest } from 'lucide-preact';

import { path } from '../api/client';
import { eventsOf, useLive } from '../state/live';
import { states } from '../strings/pull-requests';
import { Icon } from '../ui/status';
import type { RunProps } from './registry';

interface PullRequest {
  number: number;
  url: string;
  state: keyof typeof states;
  reason: string;
}

/** A link to each of the run's pull requests, with its state when it was last seen. */
export function PullRequestLinks({ run }: RunProps) {
  const { value } = useLive(
    (client) => client.get<{ items: PullRequest[] }>(path`/runs/${run.id}/pull-requests`),
    eventsOf(run.id, 'pull_request.'),
    [run.id],
  );
  return (
    <>
      {value?.items
        .filter(({ url }) => /^https?:\/\//.test(url))
        .map(({ number, url, state, reason }) => (
          <a key={url} class="row link" href={url} title={reason} target="_blank" rel="noreferrer">
            <Icon of={GitPullRequest} />#{number} {states[state]}
          </a>
        ))}
    </>
  );
}
