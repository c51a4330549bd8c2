// The replies about the built-in agent: its conversations, profiles, models, skills and memory.
import type { Change, Run, RunStatus, Usage } from './types';

export interface Conversation {
  id: string;
  title: string;
  agent: string;
  model: string;
  status: RunStatus;
  active_at: string;
  spent: Run['spent'];
  /** The folder's path. */
  workspace: string;
}

export interface ToolRequest {
  id: string;
  name: string;
  /** As the model wrote them, which may not be JSON. */
  arguments: string;
}

export interface Message {
  id: number;
  task_id: string;
  /** The last two are the marks of compaction. */
  role: 'user' | 'assistant' | 'tool' | 'trim' | 'summary';
  text: string;
  created_at: string;
  reasoning: string;
  tool_calls: ToolRequest[];
  model: string;
  usage: Usage | null;
  tool_call_id: string;
  /** The code of a tool's failure, or of what cut a reply short. */
  error: string;
}

export interface FileEntry {
  path: string;
  size: number;
}

export interface FileContent extends FileEntry {
  binary: boolean;
  text: string;
  /** The text is only its start. */
  truncated: boolean;
}

export interface Snapshot {
  id: string;
  turn: string;
  label: string;
  created_at: string;
  /** How many files; `changes` may hold only the first. */
  changed: number;
  changes: Change[];
}

export interface Provider {
  name: string;
  dialect: string;
  base_url: string;
  preset: boolean;
  api_key_env: string;
  needs_key: boolean;
  has_key: boolean;
  key_source: 'environment' | 'file' | '';
  ready: boolean;
}

export interface Models {
  default: string;
  effective_default: string;
  fallback: string;
  aliases: Record<string, string>;
  roles: Partial<Record<string, string>>;
  /** Why there is no model to use, or "". */
  obstacle: string;
}

export interface ModelTest {
  ok: boolean;
  model: string;
  reason: string;
  duration_ms: number;
}

/** The values of `env` and `headers` come as "[hidden]", and are kept if they are sent back so. */
export interface McpServer {
  command?: string;
  args?: string[];
  url?: string;
  env?: Record<string, string>;
  headers?: Record<string, string>;
}

export interface AgentSettings {
  description: string;
  instructions: string;
  model: string;
  fallback_model: string;
  temperature: number | null;
  top_p: number | null;
  max_output_tokens: number | null;
  reasoning: string;
  max_steps: number;
  remember_every: number;
  disabled_skills: string[];
  tools: Record<string, boolean>;
  exec: { memory: string; timeout: string; network: boolean };
  mcp_servers: Record<string, McpServer>;
}

export interface Profile {
  name: string;
  folder: string;
  settings: AgentSettings;
}

export interface MemoryFile {
  name: string;
  text: string;
  version: string;
  /** Why it cannot be read, or "". */
  problem: string;
}

/** Kept out of its file, since it reads like injected instructions. */
export interface HeldEntry {
  id: string;
  file: string;
  text: string;
}

export interface KnowledgeFile extends FileEntry {
  /** Why it is not searched, or "". */
  problem: string;
}

export interface MemoryHit {
  file: string;
  line: number;
  text: string;
}

export type SkillScope = 'global' | 'project' | 'agent';

export interface Skill {
  name: string;
  description: string;
  origin: SkillScope | 'bundled';
  folder: string;
  warnings: string[];
  enabled: boolean;
  /** Why it cannot be used, or "". */
  problem: string;
}

export interface SkillDetail extends Skill {
  text: string;
  files: string[];
}

export interface UsageRow {
  day: string;
  agent: string;
  model: string;
  calls: number;
  failed_calls: number;
  unpriced_calls: number;
  input_tokens: number;
  cached_input_tokens: number;
  output_tokens: number;
  known_cost_usd: number;
}
