import './findings.css';

import { Ban, Check, Link, RotateCcw, Undo2 } from 'lucide-preact';
import { useState } from 'preact/hooks';

import { type Client, path } from '../../api/client';
import type { Finding, FindingStatus, Severity } from '../../api/review-types';
import { act } from '../../state/action';
import type { Command } from '../../state/commands';
import { runLink } from '../../state/route';
import { words } from '../../strings/review';
import { Time } from '../../ui/blocks';
import { Button, copyText } from '../../ui/button';
import { FormDialog, openDialog } from '../../ui/dialog';
import { TextField } from '../../ui/fields';
import { MarkdownTree } from '../../ui/markdown-tree';
import { Prose } from '../../ui/prose';
import { Badge } from '../../ui/status';
import { EditorButton } from './editor';
import { isSerious, type Placed } from './findings';

export function SeverityBadge({ finding: { severity, status } }: { finding: Finding }) {
  const toneOf = (open: Severity) => (isSerious(open) ? 'bad' : open === 'P2' ? 'warning' : 'neutral');
  return <Badge tone={status === 'open' ? toneOf(severity) : 'neutral'}>{severity}</Badge>;
}

export const placeText = (file: string, line: number) => (line > 0 ? `${file}:${line}` : file);

const setStatus = (client: Client, runId: string, finding: Finding, status: FindingStatus, reason = '') =>
  client.patch(path`/runs/${runId}/findings/${finding.id}`, { status, reason });

function DismissDialog({ runId, finding }: { runId: string; finding: Finding }) {
  const [reason, setReason] = useState('');
  return (
    <FormDialog
      title={words.dismissTitle(finding.id)}
      submit={words.dismiss}
      onSubmit={(client) => setStatus(client, runId, finding, 'dismissed', reason)}
    >
      <p>
        <Prose text={finding.title} />
      </p>
      <TextField
        label={words.reason}
        help={words.reasonHelp}
        value={reason}
        onChange={setReason}
        rows={3}
        required
        autofocus
      />
    </FormDialog>
  );
}

interface Props {
  runId: string;
  /** The tree that `placed` is in. */
  tree: string;
  placed: Placed;
  chosen?: boolean;
  sendBack?: Command | false;
  /** Away from the diff, its place leads there. */
  linked?: boolean;
}

export function FindingCard({ runId, tree, placed, chosen, sendBack, linked }: Props) {
  const { finding } = placed;
  const isOpen = finding.status === 'open';
  const turn = (status: FindingStatus) => () => {
    act((client) => setStatus(client, runId, finding, status));
  };
  const where = placeText(placed.path, placed.line);
  const address = runLink(runId, 'changes', { finding: finding.id });
  const copyLink = () => {
    copyText(new URL(address, location.href).href);
  };
  return (
    <article class={`finding card ${finding.status}`} aria-label={finding.id} aria-current={chosen}>
      <div class="finding-title">
        <SeverityBadge finding={finding} />
        <strong class="grow">
          <Prose text={finding.title} />
        </strong>
        {placed.outdated && isOpen && <Badge tone="active">{words.outdated}</Badge>}
        {!isOpen && (
          <Badge tone={finding.status === 'resolved' ? 'good' : 'neutral'}>{words.status[finding.status]}</Badge>
        )}
      </div>
      <p class="facts">
        <span>{finding.id}</span>
        <span>{finding.task_id || (finding.source === 'owner' ? words.you : words.mainAgent)}</span>
        {placed.path && (
          <span>
            {linked ? (
              <a class="link" href={address} title={words.showInDiff} data-item>
                {where}
              </a>
            ) : (
              where
            )}
          </span>
        )}
        {finding.worker && <span>{words.forWorker(finding.worker)}</span>}
        <span class="wide-only">
          <Time timestamp={finding.created_at} />
        </span>
      </p>
      {(isOpen || chosen) && finding.evidence && <MarkdownTree text={finding.evidence} />}
      {(isOpen || chosen) && finding.recommendation && (
        <div class="finding-advice">
          <MarkdownTree text={finding.recommendation} />
        </div>
      )}
      {!isOpen && finding.reason && <p class="muted">{finding.reason}</p>}
      <div class="row wrap">
        <Button
          kind={isOpen ? 'plain' : 'ghost'}
          icon={isOpen ? Check : RotateCcw}
          onClick={turn(isOpen ? 'resolved' : 'open')}
        >
          {isOpen ? words.resolve : words.reopen}
        </Button>
        {isOpen && (
          <>
            <Button
              kind="ghost"
              icon={Ban}
              onClick={() => {
                openDialog(<DismissDialog runId={runId} finding={finding} />);
              }}
            >
              {words.dismiss}
            </Button>
            {sendBack && (
              <Button kind="ghost" icon={Undo2} onClick={sendBack.run}>
                {words.sendBack}
              </Button>
            )}
          </>
        )}
        <span class="grow" />
        {placed.path && <EditorButton runId={runId} tree={tree} file={placed.path} line={placed.line} />}
        <Button kind="ghost" icon={Link} label={words.copyLink} onClick={copyLink} />
      </div>
    </article>
  );
}
