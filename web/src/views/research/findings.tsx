// What a research run has found so far: its report, rounds, searches and evidence.
import './research.css';

import { Download } from 'lucide-preact';
import { useContext } from 'preact/hooks';

import { path } from '../../api/client';
import type { CitationCheck, Research, Search } from '../../api/research-types';
import type { Task } from '../../api/types';
import { useCommands } from '../../state/commands';
import { eventsOf, useLive } from '../../state/live';
import { taskLink } from '../../state/route';
import { RunTasks } from '../../state/tasks';
import { common } from '../../strings/common';
import { formatLatency } from '../../strings/format';
import { words } from '../../strings/research';
import { Missing, Notice, Section } from '../../ui/blocks';
import { CopyButton } from '../../ui/button';
import { Disclosure } from '../../ui/disclosure';
import { downloading } from '../../ui/download';
import { Menu } from '../../ui/menu';
import { Badge, StatusIcon } from '../../ui/status';
import { Askable } from '../ask/askable';
import type { RunProps } from '../registry';
import { CitingMarkdown, EvidenceList } from './evidence';

const formats = { md: 'Markdown', html: 'HTML', json: 'JSON' };

function Verdict({ check: { passed, problems, cited, quotations } }: { check: CitationCheck }) {
  if (passed) return <Notice tone="good">{words.checkPassed(cited.length, quotations)}</Notice>;
  return (
    <Notice tone="bad">
      <strong>{words.checkFailed}</strong>
      <ul>
        {problems.map(({ message }) => (
          <li>{message}</li>
        ))}
      </ul>
    </Notice>
  );
}

function Report({ run, research: { body, markdown, check, verified, evidence } }: RunProps & { research: Research }) {
  const downloads = Object.entries(formats).map(([format, name]) => ({
    label: words.downloadAs(name),
    icon: Download,
    run: downloading(`${run.id}-report.${format}`, path`/runs/${run.id}/research/report`, { format }),
  }));
  const isFinal = verified || run.gates.verify_complete.waived;
  useCommands(isFinal ? downloads : []);
  const aside = isFinal ? (
    <>
      <CopyButton text={markdown} />
      <Menu label={words.download} icon={Download} items={downloads}>
        {words.download}
      </Menu>
    </>
  ) : (
    <Badge tone="warning">{words.draft}</Badge>
  );
  return (
    <Section title={words.report} aside={aside}>
      {check && <Verdict check={check} />}
      <div class="answer research-report">
        <Askable run={run} source={{ file: 'report.md' }}>
          <CitingMarkdown body={body} evidence={evidence} />
        </Askable>
      </div>
    </Section>
  );
}

function FailedSources({ research }: { research: Research }) {
  return (
    <Section title={words.failedSources}>
      {research.failed_sources.map(({ source, searches, failures }) => (
        <Notice key={source} tone="warning">
          <strong>{words.sourceFailed(source, failures.length, searches)}</strong>
          <ul>
            {[...new Set(failures.map(({ reason }) => reason))].map((reason) => (
              <li>{reason}</li>
            ))}
          </ul>
        </Notice>
      ))}
    </Section>
  );
}

function Researcher({ run, task, searches }: RunProps & { task: Task; searches: Search[] }) {
  return (
    <div class="section" data-researcher={task.id}>
      <a class="row" href={taskLink(run.id, task.id)}>
        <StatusIcon status={task.status} />
        <h3>{task.title || task.id}</h3>
        <span class="unseen">{common.status[task.status]}</span>
      </a>
      <ul class="searches">
        {searches.map(({ source, query, hits, code, reason, duration_ms: time }) => (
          <li>
            <Badge>{source}</Badge>
            <span>{query}</span>
            <span class="facts">
              {code ? <span class="tone-bad">{common.status.failed}</span> : <span>{words.hits(hits.length)}</span>}
              <span>{formatLatency(time)}</span>
            </span>
            {code && <span class="small tone-bad">{reason}</span>}
          </li>
        ))}
      </ul>
    </div>
  );
}

function Rounds({ run, research, searches }: RunProps & { research: Research; searches: Search[] }) {
  const tasks = useContext(RunTasks);
  const drawRound = ({ number, tasks: ids, assessment }: Research['rounds'][number]) => {
    const summary = (
      <>
        <strong class="grow">{words.round(number)}</strong>
        <span class="facts">
          <span>{words.searches(searches.filter(({ task_id: id }) => ids.includes(id)).length)}</span>
          {assessment && <span>{assessment.enough ? words.enough : words.notEnough}</span>}
        </span>
      </>
    );
    return (
      <Disclosure key={number} id={`round-${number}`} summary={summary} openAtFirst={!research.body}>
        {() => (
          <>
            {tasks
              .filter(({ id }) => ids.includes(id))
              .map((task) => (
                <Researcher run={run} task={task} searches={searches.filter(({ task_id: id }) => id === task.id)} />
              ))}
            {assessment && <p class="muted">{assessment.reason}</p>}
          </>
        )}
      </Disclosure>
    );
  };
  const limit = <span class="small muted">{words.atMost(research.max_iterations)}</span>;
  return (
    <Section title={words.rounds} aside={limit}>
      <div class="card disclosures">{research.rounds.map(drawRound)}</div>
    </Section>
  );
}

export function Findings({ run }: RunProps) {
  const live = useLive(
    (client) =>
      Promise.all([
        client.get<Research>(path`/runs/${run.id}/research`),
        client.all<Search>(path`/runs/${run.id}/searches`),
      ]),
    eventsOf(run.id, 'run.', 'task.', 'gate.', 'search.', 'evidence.', 'attempt.ended'),
  );
  if (!live.value) return <Missing live={live} />;
  const [research, searches] = live.value;
  return (
    <>
      {research.body && <Report run={run} research={research} />}
      {research.failed_sources.length > 0 && <FailedSources research={research} />}
      {research.rounds.length > 0 && <Rounds run={run} research={research} searches={searches} />}
      {research.evidence.length > 0 && <EvidenceList evidence={research.evidence} />}
    </>
  );
}
