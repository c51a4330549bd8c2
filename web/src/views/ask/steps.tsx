// A run's steps and models, with what each took. A step opens to its report.
import { ChevronDown, ChevronRight } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useContext, useState } from 'preact/hooks';

import type { Answer, AnswerStep, Effort } from '../../api/request-types';
import { taskLink } from '../../state/route';
import { RunTasks, useTaskDetail } from '../../state/tasks';
import { words } from '../../strings/ask';
import { common } from '../../strings/common';
import { formatCost, formatCount, formatDuration, tokensOf } from '../../strings/format';
import { words as taskWords } from '../../strings/tasks';
import { Missing, Section } from '../../ui/blocks';
import { Markdown } from '../../ui/markdown';
import { Icon, StatusBadge, StatusIcon } from '../../ui/status';
import type { RunProps } from '../registry';
import { costOfRun, nothing, tokensOfRun } from '../spend';
import { byId, statusOf } from '../task-facts';
import { Askable } from './askable';
import { Reviews } from './reviews';

function EffortTable({ first, children }: { first: string; children: ComponentChildren }) {
  return (
    <table class="table efforts">
      <thead>
        <tr>
          {[first, taskWords.time, taskWords.tokens, taskWords.cost].map((name) => (
            <th>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

/** Without `usesModel`, there are no tokens or cost to know. */
function EffortCells({
  effort: { attempts, duration_ms: time, usage },
  usesModel,
}: {
  effort: Effort;
  usesModel: boolean;
}) {
  const absent = usesModel && attempts > 0 ? common.unknown : nothing;
  return (
    <>
      <td>{attempts > 0 ? formatDuration(time) : nothing}</td>
      <td>{usage ? formatCount(tokensOf(usage)) : absent}</td>
      <td>{usage ? formatCost(usage.cost_usd) : absent}</td>
    </>
  );
}

function Report({ run, id }: RunProps & { id: string }) {
  const live = useTaskDetail(run.id, id);
  if (!live.value) return <Missing live={live} />;
  const { result, decision } = live.value.history.findLast((attempt) => attempt.result) ?? {};
  const text = [decision?.answer ?? decision?.feedback ?? result?.summary, result?.handoff_notes]
    .filter(Boolean)
    .join('\n\n');
  return (
    <div class="step-report stack">
      {text ? (
        <Askable run={run} source={{ task: id }}>
          <Markdown text={text} />
        </Askable>
      ) : (
        <p class="muted">{words.noReport}</p>
      )}
      <Reviews runId={run.id} worker={id} />
      <p>
        <a class="link" href={taskLink(run.id, id)}>
          {words.openTask}
        </a>
      </p>
    </div>
  );
}

interface RowProps extends RunProps {
  step: AnswerStep;
  isRefused: boolean;
}

function StepRow({ run, step, isRefused }: RowProps) {
  const [isOpen, setIsOpen] = useState(false);
  const task = byId(useContext(RunTasks)).get(step.task);
  const status = task ? statusOf(task) : step.status;
  return (
    <>
      <tr data-step={step.task} data-open={isOpen}>
        <td>
          <button
            type="button"
            class="step-name"
            aria-expanded={isOpen}
            data-item
            onClick={() => {
              setIsOpen(!isOpen);
            }}
          >
            <Icon of={isOpen ? ChevronDown : ChevronRight} tone="neutral" />
            <StatusIcon status={status} tone={isRefused ? 'warning' : undefined} />
            <span class="row wrap">
              <strong>{step.title || step.task}</strong>
              <span class="unseen">{common.status[status]}</span>
              {step.accepted && <StatusBadge status="passed" label={words.accepted} />}
              {isRefused && <StatusBadge status="failed" label={words.notAccepted} />}
              {step.accepted === false && !isRefused && <StatusBadge status="blocked" label={words.returned} />}
            </span>
            <span class="facts">
              <span>{step.role === 'Leader' || !step.member ? common.role[step.role] : step.member}</span>
              {step.models.map((model) => model && <span>{model}</span>)}
              {step.attempts > 1 && <span>{taskWords.total(step.attempts)}</span>}
            </span>
          </button>
        </td>
        <EffortCells effort={step} usesModel={task?.agent !== 'command'} />
      </tr>
      {isOpen && (
        <tr>
          <td colSpan={4}>
            <Report run={run} id={step.task} />
          </td>
        </tr>
      )}
    </>
  );
}

/** `refused` has the steps that the Leader has given up on. */
export function Steps({ run, answer, refused }: RunProps & { answer: Answer; refused: string[] }) {
  return (
    <>
      <Section title={words.steps}>
        <EffortTable first={words.step}>
          {answer.steps.map((step) => (
            <StepRow key={step.task} run={run} step={step} isRefused={refused.includes(step.task)} />
          ))}
          <tr class="efforts-total">
            <td>{words.total}</td>
            <td>{formatDuration(answer.duration_ms)}</td>
            <td>{tokensOfRun(run)}</td>
            <td>{costOfRun(run)}</td>
          </tr>
        </EffortTable>
      </Section>
      {answer.models.length > 0 && (
        <Section title={words.byModel}>
          <EffortTable first={words.model}>
            {answer.models.map((effort) => (
              <tr key={effort.model}>
                <td>{effort.model || words.unnamedModel}</td>
                <EffortCells effort={effort} usesModel />
              </tr>
            ))}
          </EffortTable>
        </Section>
      )}
    </>
  );
}
