import type { Agent, Page } from '../api/types';
import { never, useLive } from './live';

/** The agent profiles, for a form to choose from. Empty until they have loaded. */
export const useAgents = () => useLive((client) => client.get<Page<Agent>>('/agents'), never).value?.items ?? [];
