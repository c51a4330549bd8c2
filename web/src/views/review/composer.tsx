// A comment that is being written. It becomes a finding.
import { Undo2 } from 'lucide-preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

import { type Client, path } from '../../api/client';
import { type Finding, severities } from '../../api/review-types';
import type { Run } from '../../api/types';
import { act, useAction } from '../../state/action';
import { setQuery } from '../../state/route';
import { common } from '../../strings/common';
import { words } from '../../strings/review';
import { Notice } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { Segments, TextField } from '../../ui/fields';
import { Badge } from '../../ui/status';
import { takesWork } from '../delivery-actions';
import { commentOn, type DraftPlace, type Subject } from './comment';
import { placeText } from './finding-card';
import { diffSince, follow, isSerious } from './findings';
import { readDiff } from './patch';
import { sendBack } from './send-back';

let focused: Subject | undefined;

/** The daemon takes a finding's line for one of its present files, which may be newer than those on the screen. */
async function raise(client: Client, runId: string, subject: Subject) {
  const { text, severity } = commentOn(runId);
  const since = subject.file ? readDiff(await diffSince(client, runId, subject.tree)) : [];
  const { path: file, line, outdated } = follow(subject, since);
  const [title, ...more] = text.value.trim().split('\n');
  const isGone = subject.lineText !== undefined && (subject.removed || outdated);
  const evidence = more.join('\n') + (isGone ? `\n\n${words.aboutRemoved}\n\n    ${subject.lineText ?? ''}` : '');
  const finding = { title, evidence, severity: severity.value, file, line, worker: subject.worker };
  return client.post<Finding>(path`/runs/${runId}/findings`, finding);
}

export function Composer({ run, place }: { run: Run; place: DraftPlace }) {
  const { text, severity, discard } = commentOn(run.id);
  const { subject } = place;
  const form = useRef<HTMLFormElement>(null);
  const action = useAction();
  useLayoutEffect(() => {
    if (focused !== subject) {
      form.current?.querySelector('textarea')?.focus({ preventScroll: true });
      form.current?.scrollIntoView({ block: 'nearest' });
    }
    focused = subject;
  }, [subject]);

  const save = (andSendBack: boolean) => {
    if (action.busy || !form.current?.reportValidity()) return;
    void action.run(async (client) => {
      const { id } = await raise(client, run.id, subject);
      // No filter may hide the new finding, which takes the focus from the form.
      if (form.current) setQuery({ finding: id, status: undefined, severity: undefined, search: undefined });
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
        {place.outdated && <Badge tone="active">{words.outdated}</Badge>}
        <span class="grow" />
        <Button kind="ghost" onClick={discard}>
          {common.cancel}
        </Button>
        {subject.worker && !serious && takesWork(run) && (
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
