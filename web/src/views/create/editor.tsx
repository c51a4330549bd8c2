// What a new run and a new card share: one draft as a form or as YAML, checked by the daemon while it is typed.
import './create.css';

import type { Signal } from '@preact/signals';
import type { ComponentChildren } from 'preact';
import { useId, useMemo, useState } from 'preact/hooks';

import type { Client, Query } from '../../api/client';
import type { DocumentError, Preview } from '../../api/review-types';
import { never, useLive } from '../../state/live';
import { preference } from '../../state/preferences';
import { words } from '../../strings/create';
import { Notice } from '../../ui/blocks';
import { Segments, submitOnControlEnter } from '../../ui/fields';
import { Draft } from './draft';
import type { Form } from './draft-fields';
import { useSettled } from './settled';

const modes = ['form', 'yaml'] as const;
const mode = preference('editor', [...modes], 'form');
const mostCardsInForm = 30;

export const isYaml = () => mode.value === 'yaml';

export function ModeChoice() {
  return (
    <Segments
      label={words.editAs}
      options={modes.map((value) => ({ value, label: words.modes[value] }))}
      value={mode.value}
      onChange={(value) => (mode.value = value)}
    />
  );
}

export const describeError = ({ line, detail }: DocumentError) =>
  line > 0 && isYaml() ? words.onLine(line, detail) : detail;

/** `check` throws the draft's error, if it has one, which then shows in place. */
export function useEditor(source: Signal<string>, route: string, query: Query = {}) {
  const [triedOn, setTriedOn] = useState<string>();
  const text = useSettled(source.value);
  const ask = (client: Client, body: string) => client.post<Preview>(route, body, query);
  const live = useLive(async (client) => ({ text, preview: await ask(client, text) }), never, [text]);
  const check = async (client: Client) => {
    setTriedOn(source.value);
    const { error } = await ask(client, source.value);
    if (error) throw new Error(describeError(error));
  };
  // An error's line is one of the text that was checked.
  const error = live.value?.text === source.value ? live.value.preview.error : null;
  return { source, preview: live.value?.preview, failure: live.error, error, triedOn, check };
}

function YamlField({ source, error }: { source: Signal<string>; error: DocumentError | null }) {
  const id = useId();
  const count = Math.max(source.value.split('\n').length, 14);
  return (
    <div class="field">
      <div class="yaml mono">
        {!!error?.line && <div class="yaml-mistake" style={{ '--line-number': error.line }} />}
        <pre aria-hidden="true">{Array.from({ length: count }, (_, index) => index + 1).join('\n')}</pre>
        <textarea
          aria-label="YAML"
          aria-invalid={!!error}
          aria-describedby={id}
          spellcheck={false}
          wrap="off"
          rows={count + 1}
          value={source.value}
          onKeyDown={submitOnControlEnter}
          onInput={(event) => (source.value = event.currentTarget.value)}
        />
      </div>
      <div id={id} class="yaml-error">
        {error && <Notice tone="bad">{describeError(error)}</Notice>}
      </div>
    </div>
  );
}

interface Props {
  editor: Pick<ReturnType<typeof useEditor>, 'source' | 'error' | 'triedOn'>;
  children: (form: Form) => ComponentChildren;
}

export function Editor({ editor: { source, error, triedOn }, children }: Props) {
  const draft = useMemo(() => (mode.value === 'form' ? new Draft(source) : undefined), [mode.value, source.value]);
  if (draft?.isMap && draft.fitsFields && draft.holdsMaps(['tasks']) && draft.count(['tasks']) <= mostCardsInForm)
    return <>{children({ draft, error, tried: triedOn !== undefined })}</>;
  return (
    <>
      {draft && <Notice tone="neutral">{words.notForForm}</Notice>}
      {/* Once shown, it stays: a form must not replace it while the person types. */}
      <div onFocusIn={() => (mode.value = 'yaml')}>
        <YamlField source={source} error={error} />
      </div>
    </>
  );
}
