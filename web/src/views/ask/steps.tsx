// A run's steps and models, with what each took. A step opens to its report.
import { ChevronDown, ChevronRight } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useContext, useState } from 'preact/hooks';

import type { Answer, AnswerStep, Effort } from '../../api/request-types';
import type { Task } from '../../api/types';
import { taskLink } from '../../state/route';
import { RunTasks, useTaskDetail } from '../../state/tasks';
import { words } from '../../strings/ask';
import { common } from '../../strings/common';
import { formatCost, formatCount, formatDuration, tokensOf } from '../../strings/format';
import { words as taskWords } from '../../strings/tasks';
import { Missing, Section } from '../../ui/blocks';
import { Markdown } from '../../ui/markdown';
import { Prose } from '../../ui/prose';
import { Icon, StatusIcon } from '../../ui/status';
import type { RunProps } from '../registry';
import { costOfRun, nothing, tokensOfRun } from '../spend';
import { type Situation, statusOf, titleOf, useSituations } from '../task-facts';
import { Askable } from './askable';
import { Reviews, Standing } from './reviews';

/** It has been delivered, and its review has ended without accepting it. */
export const isUnaccepted = ({ accepted, status }: AnswerStep) => accepted === false && status === 'completed';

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
  const { reviews, history } = live.value;
  const result = history.findLast((attempt) => attempt.result)?.result;
  const text = [result?.summary, result?.handoff_notes].filter(Boolean).join('\n\n');
  return (
    <div class="step-report stack">
      {!text && <p class="muted">{words.noReport}</p>}
      {text && !reviews && (
        <Askable run={run} source={{ task: id }}>
          <Markdown text={text} />
        </Askable>
      )}
      <Reviews runId={run.id} worker={reviews || id} />
      <p>
        <a class="link" href={taskLink(run.id, id)}>
          {words.openTask}
        </a>
      </p>
    </div>
  );
}

function StepRow({ run, step, situationOf }: RunProps & { step: AnswerStep; situationOf: (task: Task) => Situation }) {
  const [isOpen, setIsOpen] = useState(false);
  const tasks = useContext(RunTasks);
  const task = tasks.find(({ id }) => id === step.task);
  const review = tasks.find(({ reviews }) => reviews === step.task);
  const situation = task && task.status !== 'completed' && situationOf(task);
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
            <StatusIcon status={status} tone={isUnaccepted(step) ? 'warning' : undefined} />
            <span class="row wrap">
              <strong>{titleOf(step) || step.task}</strong>
              <span class="unseen">{common.status[status]}</span>
              {review && review.attempts > 0 && <Standing runId={run.id} review={review.id} accepted={step.accepted} />}
            </span>
            <span class="facts">
              <span>{step.role === 'Leader' || !step.member ? common.role[step.role] : step.member}</span>
              {step.models.map((model) => model && <span>{model}</span>)}
              {step.attempts > 1 && <span>{taskWords.total(step.attempts)}</span>}
            </span>
            {situation && (
              <span class={`small two-lines tone-${situation.tone}`}>
                <Prose text={situation.text} />
              </span>
            )}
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

export function Steps({ run, answer }: RunProps & { answer: Answer }) {
  const situationOf = useSituations(run);
  return (
    <>
      <Section title={words.steps}>
        <EffortTable first={words.step}>
          {answer.steps.map((step) => (
            <StepRow key={step.task} run={run} step={step} situationOf={situationOf} />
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
        <Section title={words.byModel} aside={<span class="small muted">{words.modelTime}</span>}>
          <EffortTable first={words.model}>
            {answer.models.map((effort) => (
              <tr key={effort.model}>
                <td>{effort.model}</td>
                <EffortCells effort={effort} usesModel />
              </tr>
            ))}
          </EffortTable>
        </Section>
      )}
    </>
  );
}
