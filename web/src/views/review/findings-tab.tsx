// A run's findings as one list: open ones first, and of those the worst.
import { MessageSquare } from 'lucide-preact';

import type { Finding } from '../../api/review-types';
import { useCommands } from '../../state/commands';
import { runLink } from '../../state/route';
import { words } from '../../strings/review';
import { Empty, Missing } from '../../ui/blocks';
import { Button, CommandButton } from '../../ui/button';
import { VirtualList } from '../../ui/virtual-list';
import type { RunProps } from '../registry';
import { FindingCard } from './finding-card';
import { FindingFilters, isWanted } from './finding-filters';
import { type Placed, useFindings, usePlaces } from './findings';
import { sendBackCommand } from './send-back';

const rankOf = ({ finding }: Placed) => `${finding.status === 'open' ? 0 : 1}${finding.severity}`;

function List({ run, findings }: RunProps & { findings: Finding[] }) {
  const placed = usePlaces(run.id, run.tree, findings)
    .filter(isWanted)
    .sort((one, other) => rankOf(one).localeCompare(rankOf(other)));
  const sendBack = sendBackCommand(run, placed);
  useCommands([sendBack]);
  return (
    <>
      <div class="toolbar">
        <FindingFilters />
        <span class="grow" />
        <span class="icon-on-phone">
          <CommandButton command={sendBack} />
        </span>
      </div>
      {placed.length === 0 ? (
        <Empty icon={MessageSquare} title={words.noFindings} />
      ) : (
        <VirtualList class="finding-list" label={words.findings} items={placed} estimate={140} keyOf={({ id }) => id}>
          {(one) => (
            <FindingCard runId={run.id} tree={run.tree} placed={one} sendBack={sendBackCommand(run, [one])} linked />
          )}
        </VirtualList>
      )}
    </>
  );
}

export function FindingsTab({ run }: RunProps) {
  const live = useFindings(run.id);
  if (!live.value) return <Missing live={live} />;
  if (live.value.length > 0) return <List run={run} findings={live.value} />;
  return (
    <Empty icon={MessageSquare} title={words.noFindingsTitle} help={words.noFindingsHelp}>
      <Button href={runLink(run.id, 'changes')}>{words.reviewTask}</Button>
    </Empty>
  );
}
