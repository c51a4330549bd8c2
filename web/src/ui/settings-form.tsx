import './settings-form.css';

import type { ComponentChildren } from 'preact';

import { type Job, useAction } from '../state/action';
import { common } from '../strings/common';
import { words } from '../strings/shell';
import { Notice } from './blocks';
import { Button } from './button';

interface Props {
  isEdited: boolean;
  onSave: Job;
  onDiscard: () => void;
  children: ComponentChildren;
}

/** Sections of fields, and a bar that stays in sight while they hold unsaved changes. */
export function SettingsForm({ isEdited, onSave, onDiscard, children }: Props) {
  const { busy, error, run } = useAction();
  const save = (event: Event) => {
    event.preventDefault();
    if (isEdited && !busy) void run((client) => onSave(client).then(() => common.saved));
  };
  return (
    <form class="settings-form" onSubmit={save}>
      {children}
      {isEdited && (
        <div class="save-bar card stack">
          {error && <Notice tone="bad">{error}</Notice>}
          <div class="row">
            <span class="grow muted">{words.unsaved}</span>
            <Button onClick={onDiscard}>{words.discard}</Button>
            <Button submit kind="primary" disabled={busy}>
              {common.save}
            </Button>
          </div>
        </div>
      )}
    </form>
  );
}
