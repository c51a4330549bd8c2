import { ListTree, Pencil, Trash } from 'lucide-preact';
import { useState } from 'preact/hooks';

import type { Conversation } from '../../api/agent-types';
import { path } from '../../api/client';
import { type Command, goTo } from '../../state/commands';
import { chatLink, redirect, route, runLink } from '../../state/route';
import { words } from '../../strings/chat';
import { common } from '../../strings/common';
import { words as shellWords } from '../../strings/shell';
import { confirmation, FormDialog, openDialog } from '../../ui/dialog';
import { TextField } from '../../ui/fields';
import { compareAction, replayAction } from '../record-actions';

export const titleOf = (chat: Conversation) => chat.title || words.newChat;

function Rename({ chat }: { chat: Conversation }) {
  const [title, setTitle] = useState(chat.title);
  return (
    <FormDialog
      title={words.rename}
      submit={common.save}
      onSubmit={(client) => client.patch(path`/conversations/${chat.id}`, { title })}
    >
      <TextField label={words.title} value={title} onChange={setTitle} required autofocus />
    </FormDialog>
  );
}

export function chatActions(chat: Conversation): Command[] {
  const remove = confirmation(words.delete, titleOf(chat), words.deleteHelp, async (client) => {
    if (route.peek().path[1] === chat.id) redirect(chatLink());
    await client.post(path`/conversations/${chat.id}/cancel`);
    await client.get(path`/runs/${chat.id}/wait`);
    await client.delete(path`/runs/${chat.id}`);
    return words.deleted;
  });
  return [
    {
      label: words.rename,
      icon: Pencil,
      run: () => {
        openDialog(<Rename chat={chat} />);
      },
    },
    { label: shellWords.trace, icon: ListTree, run: goTo(runLink(chat.id, 'trace')) },
    replayAction(chat.id),
    compareAction(chat.id),
    { label: words.delete, icon: Trash, danger: true, run: remove },
  ];
}
