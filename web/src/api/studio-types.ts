/** `run` is the run that taught it, and is empty if the person wrote it. */
export interface Note {
  text: string;
  run: string;
}

export interface Member {
  name: string;
  description: string;
  /** Empty for the run's. */
  agent: string;
  instructions: string;
  soul: string;
  lessons: Note[];
  skills: string[];
}

export interface StudioSkill {
  name: string;
  description: string;
  instructions: string;
}

export interface Studio {
  name: string;
  scenario: string;
  capabilities: Note[];
  recent_topics: Note[];
  user_facts: Note[];
  leader: Member;
  members: Member[];
  skills: StudioSkill[];
  revision: number;
  /** False for a shipped one that has not been added or used. */
  stored: boolean;
  runs: number;
  active_at: string;
}
