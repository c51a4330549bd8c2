// The parts of the REST API for research.

export interface Source {
  name: string;
  description: string;
  ready: boolean;
  problem: string;
}

export interface ResearchPlan {
  goal: string;
  completion_criteria: string;
  /** All that the run may search. */
  sources: string[];
  tasks: { id: string; objective: string; queries: string[]; sources: string[] }[];
}

export interface Search {
  task_id: string;
  source: string;
  query: string;
  hits: unknown[];
  /** Why it failed, or "". */
  code: string;
  reason: string;
  duration_ms: number;
}

export interface Evidence {
  id: string;
  source: string;
  query: string;
  title: string;
  url: string;
  domain: string;
  snippet: string;
  /** Those that its duplicates came with. */
  other_snippets: string[];
  /** On the source's own scale. */
  score: number | null;
  date: string;
  cited: boolean;
}

export interface CitationCheck {
  passed: boolean;
  problems: { message: string }[];
  cited: string[];
  quotations: number;
}

export interface Research {
  max_iterations: number;
  rounds: { number: number; tasks: string[]; assessment: { enough: boolean; reason: string } | null }[];
  /** Whether the run's verification has passed, so that the report can be downloaded. */
  verified: boolean;
  /** What the writer wrote, or "". */
  body: string;
  markdown: string;
  check: CitationCheck | null;
  evidence: Evidence[];
  failed_sources: { source: string; searches: number; failures: { query: string; reason: string }[] }[];
}
