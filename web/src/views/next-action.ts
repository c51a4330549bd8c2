// The one thing that the person should do about a run, and why.
import { ArrowRight, Inbox } from 'lucide-preact';

import type { Approval, Run, Task } from '../api/types';
import { type Command, goTo } from '../state/commands';
import { link, runLink, taskLink } from '../state/route';
import { words as askWords } from '../strings/ask';
import { words } from '../strings/run';
import type { Tone } from '../ui/status';
import type { RunActions } from './run-actions';

export interface NextAction {
  tone: Tone;
  why: string;
  command?: Command | false;
  /** The run's tab that the command leads to, where it is not needed. */
  tab?: string;
}

const open = (label: string, address: string): Command => ({ label, icon: ArrowRight, run: goTo(address) });

const openTab = (label: string, run: Run, tab: string) => ({ tab, command: open(label, runLink(run.id, tab)) });

function afterSuccess(run: Run, actions: RunActions): NextAction {
  if (run.research && run.changed)
    return { tone: 'good', why: words.researchWhy, ...openTab(words.report, run, 'request') };
  if (run.workspace === 'folder' && run.changed)
    return { tone: 'good', why: words.folderWhy, ...openTab(words.files, run, 'artefacts') };
  if (!run.changed) {
    const next = run.request ? openTab(words.readAnswer, run, 'request') : openTab(words.report, run, 'report');
    return { tone: 'good', why: words.unchangedWhy, ...next };
  }
  if (!actions.land)
    return { tone: 'good', why: words.doneWhy, command: open(words.report, runLink(run.id, 'report')) };
  if (run.gates.verify_complete.basis === 'none')
    return { tone: 'warning', why: words.landUnverifiedWhy, command: actions.land };
  return { tone: 'good', why: words.landWhy, command: actions.land };
}

/** Leads to the cause. A task that is blocked only by another's failure is not one. */
function trouble(run: Run, tasks: Task[]): NextAction | undefined {
  const stuck = tasks.find(
    ({ status, phase }) =>
      status === 'failed' || (status === 'blocked' && phase !== 'dependency' && phase !== 'deciding'),
  );
  if (stuck) {
    return {
      tone: 'bad',
      why: `${stuck.id}: ${stuck.reason}`,
      command: open(words.openTask, taskLink(run.id, stuck.id)),
    };
  }
  // While agents work, agentd sends them back to mend a failed gate by itself.
  if (run.status === 'running') return undefined;
  const leads = [
    [run.gates.scope_audit, words.audit, 'audit'],
    [run.gates.verify_complete, words.checkOutput, 'checks'],
    [run.gates.review_complete, words.findings, 'findings'],
  ] as const;
  const lead = leads.find(([gate]) => gate.status === 'failed');
  return lead && { tone: 'bad', why: lead[0].reason, command: open(lead[1], runLink(run.id, lead[2])) };
}

function whileWaiting(run: Run, tasks: Task[], actions: RunActions): NextAction {
  if (tasks.length === 0) return { tone: 'neutral', why: words.emptyWhy, command: actions.addTask };
  const unclaimed = tasks.find((task) => task.ready && !task.agent);
  if (unclaimed) {
    return {
      tone: 'warning',
      why: words.claimWhy(unclaimed.id),
      command: open(words.claim, taskLink(run.id, unclaimed.id, 'prompt')),
    };
  }
  if (run.counts.running > 0) return { tone: 'neutral', why: words.workingWhy(run.counts.running) };
  const { verify_complete: verify, scope_audit: audit, final_delivery: delivery } = run.gates;
  if (verify.status === 'pending' && actions.runChecks)
    return { tone: 'active', why: words.checksWhy, command: actions.runChecks };
  if (audit.status === 'pending')
    return { tone: 'active', why: audit.reason, command: open(words.audit, runLink(run.id, 'audit')) };
  if (delivery.status === 'passed') return { tone: 'good', why: words.finishWhy, command: actions.finish };
  return { tone: 'neutral', why: run.reason || delivery.reason };
}

/** The daemon's summary of this one names a command for the terminal. */
const summaryOf = ({ code, subject, summary }: Approval) =>
  code === 'not_accepted' ? askWords.notAcceptedTitle(subject) : summary;

export function nextAction(run: Run, tasks: Task[], approvals: Approval[], actions: RunActions): NextAction {
  if (run.status === 'completed') return afterSuccess(run, actions);
  if (run.status === 'cancelled') return { tone: 'neutral', why: words.cancelledWhy, command: actions.retry };
  const [request] = approvals;
  if (request) {
    const why = approvals.length === 1 ? summaryOf(request) : words.decideWhy(approvals.length);
    if (run.request) return { tone: 'warning', why, ...openTab(words.decideHere, run, 'request') };
    return { tone: 'warning', why, command: { label: words.decide, icon: Inbox, run: goTo(link(['inbox'])) } };
  }
  if (actions.resume) return { tone: 'warning', why: words.resumeWhy, command: actions.resume };
  if (run.queued_behind) {
    const ahead = run.queued_behind;
    const why = words.queuedWhy(ahead, run.settings.concurrency_key);
    return { tone: 'neutral', why, command: open(words.openRun(ahead), runLink(ahead)) };
  }
  const cause = trouble(run, tasks);
  if (cause) return cause;
  if (run.status === 'failed') return { tone: 'bad', why: run.reason, command: actions.retry };
  if (run.status === 'waiting') return whileWaiting(run, tasks, actions);
  const working = run.counts.running > 0 ? words.workingWhy(run.counts.running) : words.checkingWhy;
  return { tone: 'neutral', why: run.reason || working };
}
