// One modal dialog at a time. The browser traps the focus in it, closes it on Escape and gives the focus back.
import { signal } from '@preact/signals';
import { X } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

import { type Job, useAction } from '../state/action';
import { common } from '../strings/common';
import { Notice } from './blocks';
import { Button } from './button';

const shown = signal<VNode | null>(null);

export function openDialog(dialog: VNode) {
  shown.value = dialog;
}

export function closeDialog() {
  shown.value = null;
}

export function DialogHost() {
  // A dialog is about the page that it was opened on.
  useLayoutEffect(() => {
    addEventListener('hashchange', closeDialog);
    return () => {
      removeEventListener('hashchange', closeDialog);
    };
  }, []);
  return shown.value;
}

interface Props {
  title: string;
  wide?: boolean;
  children?: ComponentChildren;
}

/** A dialog with nothing in it. With `light`, a click beside it closes it; a form must not be lost so easily. */
export function Modal({ title, kind, light, children }: Props & { kind: string; light?: boolean }) {
  const element = useRef<HTMLDialogElement>(null);
  const isEdited = useRef(false);
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    return () => {
      dialog?.close();
    };
  }, []);
  const closeIfBeside = (event: MouseEvent) => {
    if (light && event.target === element.current) closeDialog();
  };
  // Typed text survives the first Escape.
  const cancel = (event: Event) => {
    if (!light && isEdited.current && event.cancelable) event.preventDefault();
    else closeDialog();
    isEdited.current = false;
  };
  return (
    <dialog
      ref={element}
      class={kind}
      aria-label={title}
      onInput={() => (isEdited.current = true)}
      onCancel={cancel}
      onClick={closeIfBeside}
    >
      {children}
    </dialog>
  );
}

export function Dialog({ title, wide, light = true, children }: Props & { light?: boolean }) {
  return (
    <Modal title={title} kind={wide ? 'dialog wide' : 'dialog'} light={light}>
      <div class="dialog-body stack">
        <h2>{title}</h2>
        {children}
        <span class="dialog-close">
          <Button kind="ghost" icon={X} label={common.close} onClick={closeDialog} />
        </span>
      </div>
    </Modal>
  );
}

/** Closes when `onSubmit` has worked. Otherwise it shows why not, and keeps what was typed. */
export function FormDialog(props: Props & { submit: string; danger?: boolean; onSubmit: Job }) {
  const { busy, error, run } = useAction();
  const submit = (event: Event) => {
    event.preventDefault();
    if (busy) return;
    void run(props.onSubmit).then((worked) => {
      if (worked) closeDialog();
    });
  };
  return (
    <Dialog title={props.title} wide={props.wide} light={false}>
      <form class="stack" onSubmit={submit}>
        {props.children}
        {error && <Notice tone="bad">{error}</Notice>}
        <div class="dialog-actions row">
          <Button onClick={closeDialog}>{busy ? common.close : props.danger ? common.back : common.cancel}</Button>
          <Button submit kind={props.danger ? 'danger' : 'primary'} disabled={busy}>
            {props.submit}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

/** A command's `run` that asks before it does something that is hard to undo. */
export const confirmation = (action: string, subject: string, consequence: string, job: Job) => () => {
  openDialog(
    <FormDialog title={action} submit={action} danger onSubmit={job}>
      <strong class="two-lines">{subject}</strong>
      <p class="muted">{consequence}</p>
    </FormDialog>,
  );
};
