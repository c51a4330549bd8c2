// A comment that is being written. It becomes a finding.
import { signal } from '@preact/signals';
import { Undo2 } from 'lucide-preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

import { path } from '../../api/client';
import { type Finding, severities, type Severity } from '../../api/review-types';
import type { Run } from '../../api/types';
import { act, useAction } from '../../state/action';
import { common } from '../../strings/common';
import { words } from '../../strings/review';
import { Notice } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { Segments, TextField } from '../../ui/fields';
import { takesWork } from '../delivery-actions';
import { placeText } from './finding-card';
import { isSerious } from './findings';
import type { Remark } from './rows';
import { sendBack } from './send-back';

export interface DraftPlace extends Remark {
  runId: string;
  worker: string;
  /** A finding's line is one of the present file, so a removed line has to be quoted. */
  removedText?: string;
}

// These outlive the form, which exists only while its row is in sight.
export const draftPlace = signal<DraftPlace | undefined>(undefined);
const text = signal('');
const severity = signal<Severity>('P2');
let focused: DraftPlace | undefined;

function discard() {
  draftPlace.value = undefined;
  text.value = '';
  severity.value = 'P2';
}

function findingAt({ path: file, line, worker, removedText }: DraftPlace) {
  const [title, ...more] = text.value.trim().split('\n');
  const quotation = removedText === undefined ? '' : `\n\n${words.aboutRemoved}\n\n    ${removedText}`;
  return { title, evidence: more.join('\n') + quotation, severity: severity.value, file, line, worker };
}

export function Composer({ run, place }: { run: Run; place: DraftPlace }) {
  const form = useRef<HTMLFormElement>(null);
  const action = useAction();
  useLayoutEffect(() => {
    if (focused !== place) {
      form.current?.querySelector('textarea')?.focus({ preventScroll: true });
      form.current?.scrollIntoView({ block: 'nearest' });
    }
    focused = place;
  }, [place]);

  const save = (andSendBack: boolean) => {
    if (action.busy || !form.current?.reportValidity()) return;
    void action.run(async (client) => {
      const { id } = await client.post<Finding>(path`/runs/${run.id}/findings`, findingAt(place));
      discard();
      if (andSendBack) act((again) => sendBack(again, run.id, { findings: [id] }));
    });
  };
  const submit = (event: Event) => {
    event.preventDefault();
    save(false);
  };
  const leaveIfEmpty = (event: KeyboardEvent) => {
    if (event.key === 'Escape' && !text.value.trim()) discard();
  };
  const serious = isSerious(severity.value);
  return (
    <form ref={form} class="composer card stack" onSubmit={submit} onKeyDown={leaveIfEmpty}>
      <TextField
        label={place.path ? words.commentOn(placeText(place.path, place.line)) : words.commentOnRun}
        placeholder={words.commentHint}
        help={serious ? words.seriousHelp : words.mildHelp}
        value={text.value}
        onChange={(value) => (text.value = value)}
        rows={3}
        required
      />
      {action.error && <Notice tone="bad">{action.error}</Notice>}
      <div class="row wrap">
        <Segments
          label={words.severity}
          options={severities.map((value) => ({ value, label: value }))}
          value={severity.value}
          onChange={(value) => (severity.value = value)}
        />
        <span class="grow" />
        <Button kind="ghost" onClick={discard}>
          {common.cancel}
        </Button>
        {place.worker && !serious && takesWork(run) && (
          <Button
            icon={Undo2}
            disabled={action.busy}
            onClick={() => {
              save(true);
            }}
          >
            {words.commentAndSend}
          </Button>
        )}
        <Button submit kind="primary" disabled={action.busy}>
          {words.comment}
        </Button>
      </div>
    </form>
  );
}
