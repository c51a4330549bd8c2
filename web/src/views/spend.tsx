import type { AttemptSummary, Run } from '../api/types';
import { formatCost, formatCount, formatDuration, formatPartCost, tokensOf } from '../strings/format';
import { common } from '../strings/common';
import { words } from '../strings/run';

const nearlySpent = 0.8;
export const nothing = '–';

/** A command or the owner's edit uses no model, so it has no tokens or cost to know. */
const usesNoModel = ({ agent, usage }: AttemptSummary) => !usage && (agent === 'command' || agent === 'owner');

export function tokensOfAttempt(attempt: AttemptSummary) {
  if (usesNoModel(attempt)) return nothing;
  return attempt.usage ? formatCount(tokensOf(attempt.usage)) : common.unknown;
}

export const costOfAttempt = (attempt: AttemptSummary) =>
  usesNoModel(attempt) ? nothing : formatCost(attempt.usage?.cost_usd ?? null);

type Spender = Pick<Run, 'spent'>;

const usedAgents = ({ spent }: Spender) => spent.priced + spent.unpriced > 0;

export function tokensOfRun(run: Spender) {
  if (tokensOf(run.spent) > 0) return formatCount(tokensOf(run.spent));
  return usedAgents(run) ? common.unknown : nothing;
}

export function costOfRun(run: Spender) {
  const { spent } = run;
  if (!usedAgents(run) && tokensOf(spent) === 0) return nothing;
  return formatPartCost(spent.cost_usd ?? spent.known_cost_usd, spent.cost_usd === null);
}

interface Props {
  label: string;
  text: string;
  used: number;
  /** 0 is none. */
  limit: number;
  format: (amount: number) => string;
  hint?: string;
}

function Amount({ label, text, used, limit, format, hint }: Props) {
  const share = Math.min(used / limit, 1);
  return (
    <span class="spend row" title={hint}>
      {label} <strong>{text}</strong>
      {limit > 0 && (
        <>
          {` ${words.outOf(format(limit))}`}
          <span class={`meter tone-${share === 1 ? 'bad' : share >= nearlySpent ? 'warning' : 'active'}`}>
            <span style={{ width: `${share * 100}%` }} />
          </span>
        </>
      )}
    </span>
  );
}

export function Spend({ run }: { run: Run }) {
  const { spent } = run;
  const { budget } = run.settings;
  const tokens = tokensOf(spent);
  const hint = spent.unpriced > 0 ? words.partlyUnknown : undefined;
  return (
    <>
      <Amount
        label={words.time}
        text={formatDuration(spent.time_ms)}
        used={spent.time_ms}
        limit={budget.time_ms}
        format={formatDuration}
      />
      {(tokens > 0 || budget.tokens > 0) && (
        <Amount label={words.tokens} text={tokensOfRun(run)} used={tokens} limit={budget.tokens} format={formatCount} />
      )}
      {(usedAgents(run) || tokens > 0 || budget.cost_usd > 0) && (
        <Amount
          label={words.cost}
          text={costOfRun(run)}
          used={spent.known_cost_usd}
          limit={budget.cost_usd}
          format={formatCost}
          hint={hint}
        />
      )}
    </>
  );
}
