import type { Agent, Page } from '../api/types';
import { never, useFresh, useLive } from './live';

/** The agent profiles, for a form to choose from. Empty until they have loaded. */
export const useAgents = () => useLive((client) => client.get<Page<Agent>>('/agents'), never).value?.items ?? [];

/** The profile that exists without being listed. */
export const usualAgent = 'builtin';

export const useBuiltinAgents = () =>
  useFresh(async (client) => (await client.items<Agent>('/agents')).filter(({ runtime }) => runtime === 'builtin'));
