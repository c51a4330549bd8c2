// The conversations, which take the place of the runs in the sidebar while a chat is shown.
import { SquarePen } from 'lucide-preact';
import { useContext } from 'preact/hooks';

import { chatLink, route } from '../../state/route';
import { Workspace } from '../../state/workspace';
import { words } from '../../strings/chat';
import { common } from '../../strings/common';
import { Button } from '../../ui/button';
import { Menu } from '../../ui/menu';
import { StatusIcon } from '../../ui/status';
import { chatActions, titleOf } from './chat-actions';

export function ChatList() {
  const { chats, showMoreChats, approvals } = useContext(Workspace);
  const asks = (id: string) => approvals.value?.some((approval) => approval.run_id === id);
  return (
    <>
      <div class="chat-list-heading row">
        <h2 class="muted small grow">{words.chats}</h2>
        <Button kind="ghost" icon={SquarePen} label={words.newChat} href={chatLink()} />
      </div>
      <div class="run-list">
        {chats.length === 0 && <p class="muted">{words.noChats}</p>}
        <ul>
          {chats.map((chat) => {
            const status = asks(chat.id)
              ? 'waiting'
              : (chat.status === 'running' || chat.status === 'failed') && chat.status;
            return (
              <li key={chat.id} class="chat-link">
                <a
                  class="option"
                  href={chatLink(chat.id)}
                  title={chat.title}
                  aria-current={route.value.path[1] === chat.id ? 'page' : undefined}
                >
                  <span class="one-line grow">{titleOf(chat)}</span>
                  {status && (
                    <>
                      <StatusIcon status={status} />
                      <span class="unseen">{common.status[status]}</span>
                    </>
                  )}
                </a>
                <Menu items={chatActions(chat)} />
              </li>
            );
          })}
        </ul>
        {showMoreChats && (
          <Button kind="ghost" onClick={showMoreChats}>
            {common.showMore}
          </Button>
        )}
      </div>
    </>
  );
}
