import type { ComponentChildren } from 'preact';
import { useId } from 'preact/hooks';

import { common } from '../strings/common';

interface FieldProps<Value> {
  label: string;
  value: Value;
  onChange: (value: Value) => void;
  help?: ComponentChildren;
  /** Shown below the field, which is marked as invalid. */
  error?: string;
  optional?: boolean;
  /** Leaves the label to screen readers. */
  bare?: boolean;
}

export interface Option<Value extends string> {
  value: Value;
  label: string;
}

interface Described {
  id: string;
  'aria-describedby': string;
  'aria-invalid': boolean;
}

function Field(
  props: Omit<FieldProps<never>, 'value' | 'onChange'> & { control: (described: Described) => ComponentChildren },
) {
  const { label, help, error, optional, bare, control } = props;
  const id = useId();
  return (
    <div class="field">
      <label for={id} class={bare ? 'unseen' : undefined}>
        {label}
        {optional && <span class="muted"> ({common.optional})</span>}
      </label>
      {control({ id, 'aria-describedby': `${id}-help`, 'aria-invalid': !!error })}
      <div id={`${id}-help`} class={`small ${error ? 'tone-bad' : 'muted'}`} role={error ? 'alert' : undefined}>
        {error || help}
      </div>
    </div>
  );
}

interface TextProps extends FieldProps<string> {
  /** Makes it a text area, in which Ctrl+Enter submits the form. */
  rows?: number;
  placeholder?: string;
  mono?: boolean;
  required?: boolean;
  autofocus?: boolean;
  /** Hides what is typed. */
  secret?: boolean;
}

export function submitOnControlEnter(event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }) {
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) event.currentTarget.form?.requestSubmit();
}

export function TextField({
  value,
  onChange,
  rows,
  placeholder,
  mono,
  required,
  autofocus,
  secret,
  ...field
}: TextProps) {
  const shared = {
    value,
    placeholder,
    required,
    autofocus,
    class: mono ? 'input mono' : 'input',
    spellcheck: !mono,
    onInput: (event: { currentTarget: { value: string } }) => {
      onChange(event.currentTarget.value);
    },
  };
  const control = (described: Described) =>
    rows ? (
      <textarea {...shared} {...described} rows={rows} onKeyDown={submitOnControlEnter} />
    ) : (
      <input {...shared} {...described} {...(secret ? { type: 'password' } : { type: 'text' })} autocomplete="off" />
    );
  return <Field {...field} control={control} />;
}

export function SelectField<Value extends string>(props: FieldProps<Value> & { options: Option<Value>[] }) {
  const { value, onChange, options, ...field } = props;
  const control = (described: Described) => (
    <select
      {...described}
      class="input"
      value={value}
      onChange={(event) => {
        onChange(event.currentTarget.value as Value);
      }}
    >
      {options.map((option) => (
        <option key={option.value} value={option.value}>
          {option.label}
        </option>
      ))}
    </select>
  );
  return <Field {...field} control={control} />;
}

export function FileField(props: Omit<FieldProps<File[]>, 'value'> & { accept?: string; multiple?: boolean }) {
  const { onChange, accept, multiple, ...field } = props;
  const control = (described: Described) => (
    <input
      {...described}
      class="input"
      type="file"
      required
      accept={accept}
      multiple={multiple}
      onChange={(event) => {
        onChange([...(event.currentTarget.files ?? [])]);
      }}
    />
  );
  return <Field {...field} control={control} />;
}

export function Checkbox({
  label,
  value,
  onChange,
}: Pick<FieldProps<boolean>, 'value' | 'onChange'> & { label: ComponentChildren }) {
  return (
    <label class="checkbox">
      <input
        type="checkbox"
        checked={value}
        onChange={(event) => {
          onChange(event.currentTarget.checked);
        }}
      />
      <span>{label}</span>
    </label>
  );
}

/** One of a few choices, side by side. */
export function Segments<Value extends string>(
  props: Pick<FieldProps<Value>, 'label' | 'value' | 'onChange'> & { options: Option<Value>[] },
) {
  return (
    <div class="segments" role="group" aria-label={props.label}>
      {props.options.map(({ value, label }) => (
        <button
          key={value}
          type="button"
          aria-pressed={value === props.value}
          onClick={() => {
            props.onChange(value);
          }}
        >
          {label}
        </button>
      ))}
    </div>
  );
}
