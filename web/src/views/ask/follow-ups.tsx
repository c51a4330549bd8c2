import { IterationCw, MessageCircleQuestionMark } from 'lucide-preact';

import type { Quote, Run } from '../../api/types';
import type { Command } from '../../state/commands';
import { words } from '../../strings/ask';
import { Dialog, openDialog } from '../../ui/dialog';
import { AskBox } from './ask-box';
import { Quoted, ThreadDialog } from './thread';
import { Threads } from './threads';

function IterateDialog({ from, quote }: { from: string; quote?: Quote }) {
  return (
    <Dialog wide title={words.iterateTitle(from)}>
      <p class="muted">{words.iterateHelp}</p>
      {quote && <Quoted quote={quote} />}
      <AskBox from={from} quote={quote} autofocus />
    </Dialog>
  );
}

/** The ways to go on from a run's result, or from a `quote` of it. Each is false while the run does not allow it. */
export function followUpActions(run: Run, quote?: Quote): Record<'followUp' | 'iterate', Command | false> {
  const hasResult = run.counts.completed > 0;
  // A change that its gates held back must not be landed as a part of the next run's.
  const isHeld = run.workspace === 'branch' && run.changed && run.status !== 'completed';
  return {
    followUp: hasResult && {
      label: quote ? words.askAbout : words.followUp,
      icon: MessageCircleQuestionMark,
      keys: 'q',
      run: () => {
        openDialog(
          <ThreadDialog parent={run.id} quote={quote}>
            <Threads run={run} />
          </ThreadDialog>,
        );
      },
    },
    iterate: hasResult &&
      !!run.ended_at &&
      !isHeld && {
        label: quote ? words.iterateOn : words.iterate,
        icon: IterationCw,
        keys: 'i',
        run: () => {
          openDialog(<IterateDialog from={run.id} quote={quote} />);
        },
      },
  };
}
