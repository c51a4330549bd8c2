import { Download } from 'lucide-preact';

import { path } from '../api/client';
import { useCommands } from '../state/commands';
import { eventsOf, useLive } from '../state/live';
import { runLink } from '../state/route';
import { words } from '../strings/delivery';
import { common } from '../strings/common';
import { Missing, Notice } from '../ui/blocks';
import { CommandButton, CopyButton } from '../ui/button';
import { saveFile } from '../ui/download';
import { Markdown } from '../ui/markdown';
import type { RunProps } from './registry';

function saving(label: string, name: string, text: () => string) {
  const run = () => {
    saveFile(name, new Blob([text()]));
  };
  return { label, icon: Download, run };
}

function Report({ run, report }: RunProps & { report: { markdown: string } }) {
  const asMarkdown = saving(words.downloadMarkdown, `${run.id}-report.md`, () => report.markdown);
  const asJson = saving(words.downloadJson, `${run.id}-report.json`, () => `${JSON.stringify(report, null, 2)}\n`);
  useCommands([asMarkdown, asJson]);
  return (
    <>
      <div class="toolbar">
        <CommandButton command={asMarkdown} />
        <CommandButton command={asJson} />
        <CopyButton text={report.markdown}>{common.copy}</CopyButton>
      </div>
      <article class="page" tabIndex={0} aria-label={words.report}>
        {!run.ended_at && <Notice tone="neutral">{words.notFinal}</Notice>}
        {run.research && (
          <Notice tone="neutral">
            <a class="link" href={runLink(run.id, 'request')}>
              {words.toResearch}
            </a>
          </Notice>
        )}
        <Markdown text={report.markdown} />
      </article>
    </>
  );
}

export function ReportTab({ run }: RunProps) {
  const live = useLive(
    (client) => client.get<{ markdown: string }>(path`/runs/${run.id}/report`),
    eventsOf(run.id, 'run.', 'gate.', 'finding.', 'attempt.ended', 'checks.', 'paths.', 'checkout.'),
    [run.id],
  );
  return live.value ? <Report run={run} report={live.value} /> : <Missing live={live} />;
}
