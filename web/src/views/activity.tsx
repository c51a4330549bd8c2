import './activity.css';

import {
  Activity as Pulse,
  Bot,
  Brain,
  ChevronRight,
  FilePen,
  FileText,
  Info,
  MessageSquare,
  ShieldX,
  Terminal,
  Wrench,
} from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useRef, useState } from 'preact/hooks';

import { type Client, path } from '../api/client';
import type { Attempt, Page, Step } from '../api/types';
import { eventsOf, useLive } from '../state/live';
import { route } from '../state/route';
import { formatClock } from '../strings/format';
import { words } from '../strings/task';
import { Empty, Loading, Missing } from '../ui/blocks';
import { Markdown } from '../ui/markdown';
import { Icon, StatusIcon } from '../ui/status';
import { Output } from '../ui/terminal-text';
import { VirtualList } from '../ui/virtual-list';
import { LogSwitch } from './checks';
import { Log } from './log';
import type { TaskProps } from './registry';

const icons = {
  message: Bot,
  thought: Brain,
  command: Terminal,
  edit: FilePen,
  read: FileText,
  tool: Wrench,
  notice: Info,
  refusal: ShieldX,
  note: MessageSquare,
};

/** A call is reported when it starts, and again if it fails. One row tells both. */
function withoutRepeats(steps: Step[]) {
  return steps.filter(({ kind, title, failed }, index) => {
    const next = steps[index + 1];
    return failed || kind === 'edit' || !next?.failed || next.kind !== kind || next.title !== title;
  });
}

/** Steps are only ever added, so each fetch goes on from where the last one ended. */
function useSteps(runId: string, attempt: Attempt) {
  const held = useRef<{ steps: Step[]; cursor?: string }>({ steps: [] });
  const load = async (client: Client) => {
    let { steps, cursor } = held.current;
    for (let hasMore = true; hasMore;) {
      const query = { attempt: attempt.number, cursor, limit: 1000 };
      const page = await client.get<Page<Step> & { end_cursor: string }>(
        path`/runs/${runId}/tasks/${attempt.task_id}/activity`,
        query,
      );
      if (page.items.length > 0) steps = [...steps, ...page.items];
      cursor = page.end_cursor;
      hasMore = page.next_cursor !== null;
    }
    held.current = { steps, cursor };
    return withoutRepeats(steps);
  };
  return useLive(load, (event) => event.task === attempt.task_id && eventsOf(runId)(event));
}

function StepRow({ step, isOpen, toggle }: { step: Step; isOpen: boolean; toggle: () => void }) {
  const { kind, title, detail, failed } = step;
  const isSpeech = kind === 'message' || kind === 'note';
  const heading = (
    <>
      <span class="step-kind">{words.kind[kind]}</span>
      <span class={`step-title ${isOpen ? '' : 'one-line'}`}>{title}</span>
    </>
  );
  return (
    <div class="step" data-kind={kind} data-failed={failed || kind === 'refusal'}>
      <span class="step-icon">
        <Icon of={icons[kind]} />
      </span>
      {isSpeech ? (
        <div class="step-speech">
          <span class={kind === 'note' ? 'step-kind' : 'unseen'}>{words.kind[kind]}</span>
          <Markdown text={detail || title} />
        </div>
      ) : (
        <div>
          <button type="button" class="step-heading" aria-expanded={isOpen} data-item onClick={toggle}>
            {heading}
            {detail && <Icon of={ChevronRight} tone="neutral" />}
          </button>
          {isOpen && detail && <Output text={detail} />}
        </div>
      )}
      <time class="small muted wide-only" dateTime={step.time}>
        {formatClock(step.time)}
      </time>
    </div>
  );
}

function Steps({ runId, attempt, children }: { runId: string; attempt: Attempt; children: ComponentChildren }) {
  const live = useSteps(runId, attempt);
  // Kept here, since a row that scrolls out of sight is dropped.
  const [opened, setOpened] = useState<Partial<Record<number, boolean>>>({});
  const steps = live.value;
  const isRunning = attempt.status === 'running';
  const drawStep = (step: Step, index: number) => {
    const isOpen = opened[index] ?? (step.failed || step.kind === 'refusal');
    return (
      <StepRow
        step={step}
        isOpen={isOpen}
        toggle={() => {
          setOpened({ ...opened, [index]: !isOpen });
        }}
      />
    );
  };
  return (
    <>
      <div class="toolbar">
        {children}
        <span class="grow" />
        {isRunning && <StatusIcon status="running" />}
        {steps && <span class="small muted">{words.stepCount(steps.length)}</span>}
      </div>
      {!steps && <Missing live={live} />}
      {steps?.length === 0 &&
        (isRunning && attempt.agent ? (
          <Loading />
        ) : (
          <Empty icon={Pulse} title={words.noSteps} help={words.noStepsHelp} />
        ))}
      {!!steps?.length && (
        <VirtualList class="steps" label={words.steps} items={steps} estimate={32} follow>
          {drawStep}
        </VirtualList>
      )}
    </>
  );
}

export function Activity({ run, task, attempt }: TaskProps) {
  if (!attempt) return <Empty icon={Pulse} title={words.notStarted} help={words.notStartedHelp} />;
  const { number } = attempt;
  const isLog = (route.value.query.log ?? (task.agent === 'command' ? '1' : '0')) === '1';
  const choice = <LogSwitch name={words.steps} isLog={isLog} />;
  return isLog ? (
    <Log
      key={number}
      route={path`/runs/${run.id}/tasks/${task.id}/log`}
      attempt={number}
      growing={attempt.status === 'running'}
      fileName={`${run.id}-${task.id}-${number}.log`}
    >
      {choice}
    </Log>
  ) : (
    <Steps key={number} runId={run.id} attempt={attempt}>
      {choice}
    </Steps>
  );
}
