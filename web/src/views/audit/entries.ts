// An audit as files under their owners.
import type { Audit, AuditList } from '../../api/review-types';
import type { Change } from '../../api/types';

export interface Mark {
  list: AuditList | 'accepted';
  text: string;
  attempt?: number;
}

export interface Entry {
  /** Empty for what the audit says about a task and no file. */
  path: string;
  /** None if the path is not part of the run's change. */
  kind?: Change['kind'];
  marks: Mark[];
}

export const stands = (mark: Mark) => mark.list === 'violations' || mark.list === 'conflicts';
export const isTrouble = (entry: Entry) => entry.marks.some(stands);

/** By owner, "" being nobody. Owners with something that stands come first. */
export function entriesByOwner(audit: Audit) {
  const changes = new Map(audit.changed_files.map((file) => [file.path, file]));
  const owners = new Map<string, Map<string, Entry>>();
  const entryOf = (owner: string, path: string) => {
    const entries = owners.get(owner) ?? new Map<string, Entry>();
    const entry = entries.get(path) ?? { path, kind: changes.get(path)?.kind, marks: [] };
    owners.set(owner, entries.set(path, entry));
    return entry;
  };
  const authorsOf = (path: string) => {
    const tasks = changes.get(path)?.tasks ?? [];
    return tasks.length > 0 ? tasks : [''];
  };
  const flagged = new Set<string>();
  for (const list of ['violations', 'conflicts', 'caught', 'warnings'] as const) {
    for (const { task_id, path, reason, detail, attempt } of audit[list]) {
      const mark = {
        list,
        text: detail && detail !== changes.get(path)?.kind ? `${reason} (${detail})` : reason,
        attempt,
      };
      if (stands(mark)) flagged.add(path);
      for (const owner of task_id ? [task_id] : authorsOf(path)) entryOf(owner, path).marks.push(mark);
    }
  }
  const reasons = new Map(audit.accepted.flatMap(({ paths, reason }) => paths.map((path) => [path, reason] as const)));
  for (const { path, tasks } of audit.changed_files) {
    // A flagged file that nobody reported is already listed where the audit put it.
    for (const owner of !tasks?.length && flagged.has(path) ? [] : authorsOf(path)) {
      const reason = flagged.has(path) ? undefined : reasons.get(path);
      entryOf(owner, path).marks.push(...(reason === undefined ? [] : [{ list: 'accepted' as const, text: reason }]));
    }
  }
  const groups = [...owners].map(([owner, entries]) => ({
    owner,
    entries: [...entries.values()].sort((one, other) => (one.path < other.path ? -1 : 1)),
    trouble: [...entries.values()].filter(isTrouble).length,
  }));
  return groups.sort(
    (one, other) => Math.sign(other.trouble) - Math.sign(one.trouble) || one.owner.localeCompare(other.owner),
  );
}
