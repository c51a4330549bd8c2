// What is known of the whole repository. The shell keeps it current, and any view may read it.
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';

import type { Conversation } from '../api/agent-types';
import type { Approval, Run } from '../api/types';
import type { Live } from './live';

export interface Workspace {
  /** Its path. */
  repository?: string;
  /** The newest ones. */
  runs: Run[];
  /** Absent when there are no older ones. */
  showMoreRuns?: () => void;
  /** Likewise. */
  chats: Conversation[];
  showMoreChats?: () => void;
  /** Those that wait for a decision, in every run. */
  approvals: Live<Approval[]>;
}

export const Workspace = createContext<Workspace>({ runs: [], chats: [], approvals: {} });

/** What waits for a decision in one run. */
export function useApprovals(runId: string) {
  return useContext(Workspace).approvals.value?.filter((approval) => approval.run_id === runId) ?? [];
}
