import { severities } from '../../api/review-types';
import { route, setQuery } from '../../state/route';
import { words } from '../../strings/review';
import { SelectField, TextField } from '../../ui/fields';
import type { Placed } from './findings';

/** Whether a finding passes the filters in the address. */
export function isWanted({ finding }: Placed) {
  const { status, severity, search = '' } = route.value.query;
  const text = [finding.id, finding.title, finding.file, finding.task_id, finding.worker].join(' ').toLowerCase();
  return (
    (!status || finding.status === status) &&
    (!severity || finding.severity === severity) &&
    text.includes(search.toLowerCase())
  );
}

export function FindingFilters() {
  const { query } = route.value;
  const filter = (name: string) => ({
    bare: true,
    value: query[name] ?? '',
    onChange: (value: string) => {
      setQuery({ [name]: value || undefined });
    },
  });
  const statuses = Object.entries(words.status).map(([value, label]) => ({ value, label }));
  return (
    <div class="finding-filters">
      <TextField label={words.filterFindings} placeholder={words.filterFindings} {...filter('search')} />
      <SelectField
        label={words.statusFilter}
        options={[{ value: '', label: words.anyStatus }, ...statuses]}
        {...filter('status')}
      />
      <SelectField
        label={words.severity}
        options={[{ value: '', label: words.anySeverity }, ...severities.map((value) => ({ value, label: value }))]}
        {...filter('severity')}
      />
    </div>
  );
}
