import { useState } from 'preact/hooks';

import { ApiError, type Client, path } from '../api/client';
import type { Finding } from '../api/review-types';
import type { Run } from '../api/types';
import { eventsOf, useLive } from '../state/live';
import { words } from '../strings/delivery';
import { Notice } from '../ui/blocks';
import { FormDialog } from '../ui/dialog';
import { Checkbox, Segments, TextField } from '../ui/fields';

const ways = ['merge', 'squash', 'files'] as const;

export function LandDialog({ run }: { run: Run }) {
  const [way, setWay] = useState<(typeof ways)[number]>('merge');
  const [onto, setOnto] = useState(run.target);
  const [message, setMessage] = useState(run.title);
  const [unverified, setUnverified] = useState(false);
  // Verifiers alone cannot vouch for a merge with newer work, which the daemon finds only when it tries.
  const [needsConsent, setNeedsConsent] = useState(false);
  const nothingVerified = run.gates.verify_complete.basis === 'none';
  const findings = useLive(
    (client) => client.all<Finding>(path`/runs/${run.id}/findings`),
    eventsOf(run.id, 'finding.'),
  ).value;
  const open = findings?.filter((finding) => finding.status === 'open').length ?? 0;

  const land = async (client: Client) => {
    const options = { merge: {}, squash: { squash: true, message }, files: { no_commit: true } }[way];
    try {
      return (await client.post<{ summary: string }>(path`/runs/${run.id}/land`, { ...options, onto, unverified }))
        .summary;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.code === 'not_verified') setNeedsConsent(true);
      throw new Error([error.message, words.refusals[error.code]].filter(Boolean).join('\n\n'), { cause: error });
    }
  };
  return (
    <FormDialog title={words.landTitle(run.id)} submit={words.land} onSubmit={land}>
      {run.from_working_tree ? (
        <p>{words.fromWorkingTree}</p>
      ) : (
        <>
          <div class="field">
            <Segments
              label={words.how}
              options={ways.map((value) => ({ value, label: words.ways[value] }))}
              value={way}
              onChange={setWay}
            />
            <p class="small muted">{words.wayHelp[way]}</p>
          </div>
          {way === 'squash' && (
            <TextField label={words.message} value={message} onChange={setMessage} rows={3} required />
          )}
          <TextField label={words.onto} help={words.ontoHelp} value={onto} onChange={setOnto} mono required />
        </>
      )}
      {open > 0 && <Notice tone="warning">{words.openFindings(open)}</Notice>}
      {nothingVerified && <Notice tone="warning">{words.unverifiedHelp}</Notice>}
      {(nothingVerified || needsConsent) && (
        <Checkbox label={words.unverified} value={unverified} onChange={setUnverified} />
      )}
    </FormDialog>
  );
}
