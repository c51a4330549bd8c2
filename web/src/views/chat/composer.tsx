import { ArrowUp, Square } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

import type { Client } from '../../api/client';
import { useAction } from '../../state/action';
import { type Command, useCommands } from '../../state/commands';
import { words } from '../../strings/chat';
import { Notice } from '../../ui/blocks';
import { Button } from '../../ui/button';
import type { Unsent } from './unsent';

interface Props {
  unsent: Unsent;
  send: (client: Client, text: string) => Promise<void>;
  /** While a turn runs. */
  stop: Command | false;
  /** The choices below the text. */
  children: ComponentChildren;
}

/** Safari ends a composition before the Enter that confirms it, which then differs only by this code. */
const isComposing = (event: { isComposing: boolean; keyCode: number }) => event.isComposing || event.keyCode === 229;

export function Composer({ unsent, send, stop, children }: Props) {
  const field = useRef<HTMLTextAreaElement>(null);
  const { busy, error, run } = useAction();
  const { text } = unsent;
  const focus = () => field.current?.focus();
  useCommands([{ label: words.write, keys: 'm', keysOnly: true, run: focus }]);
  useLayoutEffect(() => {
    // On a phone the keyboard would cover the conversation.
    if (matchMedia('(pointer: fine)').matches) focus();
  }, [unsent]);
  useLayoutEffect(() => {
    if (!field.current) return;
    field.current.style.height = '0';
    field.current.style.height = `${field.current.scrollHeight}px`;
  }, [text]);

  const submit = (event: Event) => {
    event.preventDefault();
    focus();
    if (!busy && unsent.text.trim()) void run((client) => send(client, unsent.text));
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (isComposing(event)) return;
    if (event.key === 'Enter' && !event.shiftKey) submit(event);
    if (event.key === 'Escape') field.current?.blur();
  };
  return (
    <form class="chat-composer chat-column stack" onSubmit={submit}>
      {error && <Notice tone="bad">{error}</Notice>}
      <div class="chat-box">
        <textarea
          ref={field}
          rows={1}
          aria-label={words.message}
          placeholder={stop ? words.queueHint : words.messageHint}
          enterkeyhint="send"
          value={text}
          onInput={(event) => (unsent.text = event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        <div class="row">
          <div class="chat-choices row grow">{children}</div>
          {stop && <Button icon={Square} label={stop.label} onClick={stop.run} />}
          <Button
            submit
            kind="primary"
            icon={ArrowUp}
            label={stop ? words.queue : words.send}
            disabled={busy || !text.trim()}
          />
        </div>
      </div>
    </form>
  );
}
