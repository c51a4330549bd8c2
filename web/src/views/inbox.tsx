import { Inbox as Tray } from 'lucide-preact';
import { useContext } from 'preact/hooks';

import { Workspace } from '../state/workspace';
import { words } from '../strings/inbox';
import { Empty, Missing } from '../ui/blocks';
import { ApprovalCard } from './approval';
import { PageHeader } from './page-header';
import { NotificationSwitch } from './preferences';

export function Inbox() {
  const { approvals } = useContext(Workspace);
  // Oldest first, so that a new request never pushes another under the pointer.
  const waiting = approvals.value?.toSorted((left, right) => left.created_at.localeCompare(right.created_at));
  return (
    <>
      <PageHeader title={words.title}>
        <NotificationSwitch label={words.notify} />
      </PageHeader>
      {!waiting && <Missing live={approvals} />}
      {waiting?.length === 0 && <Empty icon={Tray} title={words.empty} help={words.emptyHelp} />}
      {!!waiting?.length && (
        <div class="page inbox">
          {waiting.map((approval) => (
            <ApprovalCard key={`${approval.run_id}/${approval.id}`} approval={approval} />
          ))}
        </div>
      )}
    </>
  );
}
