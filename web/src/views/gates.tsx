import { ArrowRight, CircleDashed, Eye, Quote } from 'lucide-preact';
import { useState } from 'preact/hooks';

import { path } from '../api/client';
import { type Gate, type GateId, gateIds, type Run } from '../api/types';
import { runLink } from '../state/route';
import { useRun } from '../state/run';
import { common } from '../strings/common';
import { inOwnLanguage } from '../strings/daemon';
import { words } from '../strings/run';
import { Properties } from '../ui/blocks';
import { Button } from '../ui/button';
import { closeDialog, Dialog, FormDialog, openDialog } from '../ui/dialog';
import { TextField } from '../ui/fields';
import { Prose } from '../ui/prose';
import { Icon, StatusBadge, StatusIcon, type Tone, toneOf } from '../ui/status';

const basisIcons = { observed: Eye, reported: Quote, none: CircleDashed };

const evidenceTabs: Record<GateId, string> = {
  explorers_complete: 'board',
  workers_complete: 'board',
  review_complete: 'findings',
  verify_complete: 'checks',
  scope_audit: 'audit',
  final_delivery: 'report',
};

/** Green is kept for a pass that rests on something. */
function verdict(id: GateId, gate: Gate): { tone: Tone; label: string } {
  if (gate.waived) return { tone: 'warning', label: words.waived };
  if (gate.status !== 'passed' || gate.basis !== 'none') {
    return { tone: toneOf(gate.status), label: common.status[gate.status] };
  }
  return id === 'verify_complete'
    ? { tone: 'warning', label: words.unverified }
    : { tone: 'neutral', label: words.notNeeded };
}

/** The daemon's reason, with other gates called as the page calls them, and without what the verdict already says. */
function reasonOf({ reason }: Gate) {
  const named = (id: string) => words.gate[id as GateId];
  return inOwnLanguage(reason.replace(/^(not verified|waived by the owner): /, '')).replace(
    new RegExp(`\\b(${gateIds.join('|')})\\b`, 'g'),
    named,
  );
}

const basisOf = (gate: Gate) => (gate.waived ? words.ownersWord : words.basis[gate.basis]);

function WaiveDialog({ runId, id }: { runId: string; id: GateId }) {
  const [reason, setReason] = useState('');
  return (
    <FormDialog
      title={words.waiveTitle(words.gate[id])}
      submit={words.waive}
      onSubmit={(client) => client.post(path`/runs/${runId}/waive`, { gate: id, reason })}
    >
      <p class="muted">{words.waiveHelp}</p>
      <TextField label={words.reason} value={reason} onChange={setReason} rows={3} required autofocus />
    </FormDialog>
  );
}

function GateDialog({ runId, id }: { runId: string; id: GateId }) {
  const gate = useRun(runId).value?.gates[id];
  if (!gate) return null;
  const waive = () => {
    openDialog(<WaiveDialog runId={runId} id={id} />);
  };
  return (
    <Dialog title={words.gate[id]}>
      <Properties
        items={[
          [words.gateStatus, <StatusBadge status={gate.status} {...verdict(id, gate)} />],
          [words.gateWhy, <Prose text={reasonOf(gate)} />],
          [words.gateBasis, basisOf(gate)],
          [words.gateRule, words.rule[id]],
        ]}
      />
      <div class="dialog-actions row">
        {gate.status !== 'passed' && <Button onClick={waive}>{words.waive}</Button>}
        <Button icon={ArrowRight} href={runLink(runId, evidenceTabs[id])} onClick={closeDialog}>
          {words.evidence}
        </Button>
      </div>
    </Dialog>
  );
}

function GateCard({ run, id }: { run: Run; id: GateId }) {
  const gate = run.gates[id];
  const { tone, label } = verdict(id, gate);
  const explain = () => {
    openDialog(<GateDialog runId={run.id} id={id} />);
  };
  return (
    <button type="button" class="gate" data-gate={id} data-tone={tone} title={reasonOf(gate)} onClick={explain}>
      <span class="gate-name row">
        <StatusIcon status={gate.status} tone={tone} />
        <span class="one-line">{words.gate[id]}</span>
      </span>
      <span class="gate-detail gate-reason small muted two-lines">
        <span class={`gate-verdict tone-${tone}`}>{label}</span>
        <span class="wide-only">
          {' '}
          · <Prose text={reasonOf(gate)} />
        </span>
      </span>
      <span class="gate-detail gate-basis row muted">
        <Icon of={basisIcons[gate.basis]} />
        <span class="one-line">{basisOf(gate)}</span>
      </span>
    </button>
  );
}

/** `brief` leaves only each gate's name and icon in sight. */
export function Gates({ run, brief }: { run: Run; brief: boolean }) {
  return (
    <div class={brief ? 'gates brief' : 'gates'} role="group" aria-label={words.gates}>
      {gateIds.map((id) => (
        <GateCard key={id} run={run} id={id} />
      ))}
    </div>
  );
}

/** The six gates at a glance, for a list of runs. */
export function GateMarks({ run }: { run: Run }) {
  return (
    <span class="gate-marks">
      {gateIds.map((id) => {
        const { tone, label } = verdict(id, run.gates[id]);
        const text = `${words.gate[id]}: ${label}`;
        return (
          <span key={id} class="row" role="img" aria-label={text} title={text}>
            <StatusIcon status={run.gates[id].status} tone={tone} />
          </span>
        );
      })}
    </span>
  );
}
