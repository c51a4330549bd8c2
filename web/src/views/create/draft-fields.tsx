// Fields that edit one key of a draft.
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

import type { DocumentError } from '../../api/review-types';
import { type Option, SelectField, TextField } from '../../ui/fields';
import type { Draft, KeyPath } from './draft';

export interface Form {
  draft: Draft;
  error: DocumentError | null;
  /** Until the person has tried to submit, an empty field is not yet a mistake. */
  tried: boolean;
}

interface Props {
  form: Form;
  path: KeyPath;
  label: string;
  help?: ComponentChildren;
  placeholder?: string;
  optional?: boolean;
}

function errorAt({ draft, error, tried }: Form, path: KeyPath) {
  return error && (tried || draft.texts(path).length > 0) && draft.isAbout(error, path) ? error.detail : undefined;
}

export function DraftText({ form, path, ...field }: Props & { rows?: number; mono?: boolean; autofocus?: boolean }) {
  return (
    <TextField
      {...field}
      error={errorAt(form, path)}
      value={form.draft.text(path)}
      onChange={(value) => {
        form.draft.set(path, value);
      }}
    />
  );
}

const itemsOf = (text: string) =>
  text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);

/** One item on each line. */
export function DraftList({ form, path, ...field }: Props) {
  // What is typed may have blank lines, which the list has not.
  const [typed, setTyped] = useState('');
  const stored = form.draft.texts(path).join('\n');
  const value = itemsOf(typed).join('\n') === stored ? typed : stored;
  const change = (text: string) => {
    setTyped(text);
    form.draft.set(path, itemsOf(text));
  };
  return (
    <TextField
      {...field}
      mono
      rows={Math.max(value.split('\n').length, 2)}
      error={errorAt(form, path)}
      value={value}
      onChange={change}
    />
  );
}

export function DraftChoice({
  form,
  path,
  options,
  unset = '',
  ...field
}: Props & { options: Option<string>[]; unset?: string }) {
  const written = form.draft.text(path) || unset;
  const known = options.find((option) => option.value.toLowerCase() === written.toLowerCase());
  return (
    <SelectField
      {...field}
      error={errorAt(form, path)}
      options={known ? options : [...options, { value: written, label: written }]}
      value={known?.value ?? written}
      onChange={(value) => {
        form.draft.set(path, value);
      }}
    />
  );
}

/** Fields that most drafts leave alone. `open` counts only at first, so that emptying one does not hide it. */
export function More({ summary, open, children }: { summary: string; open: boolean; children: ComponentChildren }) {
  const [openAtFirst] = useState(open);
  return (
    <details class="more-fields" open={openAtFirst}>
      <summary class="muted">{summary}</summary>
      <div class="field-row wide">{children}</div>
    </details>
  );
}
