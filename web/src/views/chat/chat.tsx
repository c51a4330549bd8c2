// A conversation, or the start of one. The two share a composer, so that typing goes on unbroken from one to the other.
import './chat.css';

import { Bot, History, KeyRound, MessageCircle, PanelRight, SearchX, Square, SquarePen } from 'lucide-preact';
import { useContext } from 'preact/hooks';

import type { Conversation } from '../../api/agent-types';
import { type Client, path } from '../../api/client';
import type { Agent, DaemonEvent, Run, Task } from '../../api/types';
import { act } from '../../state/action';
import { useBuiltinAgents, usualAgent } from '../../state/agents';
import { goTo, useCommands } from '../../state/commands';
import { kept } from '../../state/kept';
import { eventsOf, useFresh } from '../../state/live';
import { chatLink, link, redirect, route } from '../../state/route';
import { Workspace } from '../../state/workspace';
import { words } from '../../strings/chat';
import { formatCount, tokensOf } from '../../strings/format';
import { words as runWords } from '../../strings/run';
import { Empty, Loading, Missing } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { Menu } from '../../ui/menu';
import { Icon } from '../../ui/status';
import { ModelButton, useModels } from '../agents/model-choice';
import { PageHeader } from '../page-header';
import { Verdict } from '../run-origins';
import { costOfRun } from '../spend';
import { chatActions, titleOf } from './chat-actions';
import { Composer } from './composer';
import { FilesPane, showPane } from './files';
import { isOpenTurn, Thread } from './thread';
import { unsentOf } from './unsent';

/** For the next new chat. An empty model is the agent's own. */
const choice = kept('chat-choice', { agent: usualAgent, model: '' });

function useConversation(id: string | undefined) {
  const load = async (client: Client) => {
    if (!id) return undefined;
    const [chat, run, turns] = await Promise.all([
      client.get<Conversation>(path`/conversations/${id}`),
      client.get<Run>(path`/runs/${id}`),
      client.all<Task>(path`/runs/${id}/tasks`),
    ]);
    return { chat, run, turns };
  };
  const affects = (event: DaemonEvent) => !!id && eventsOf(id, 'run.', 'conversation.', 'task.', 'attempt.')(event);
  const { value, error } = useFresh(load, affects, [id]);
  return { value: value?.chat.id === id ? value : undefined, error: id ? error : undefined };
}

function Start({ agent, hasModel }: { agent: Agent | undefined; hasModel: boolean }) {
  if (hasModel) return <Empty icon={MessageCircle} title={words.start} help={agent?.description || words.startHelp} />;
  return (
    <Empty icon={KeyRound} title={words.noModel} help={words.noModelHelp}>
      <Button kind="primary" href={link(['providers'])}>
        {words.setUp}
      </Button>
    </Empty>
  );
}

function Header({ chat }: { chat: Conversation }) {
  const isPaneOpen = !!route.value.query.pane;
  const togglePane = () => {
    showPane(isPaneOpen ? undefined : 'files');
  };
  const actions = [
    { label: words.newChat, icon: SquarePen, keys: 'n', run: goTo(chatLink()) },
    { label: words.files, icon: PanelRight, keys: 'f', run: togglePane },
    {
      label: words.snapshots,
      icon: History,
      keys: 'h',
      run: () => {
        showPane('snapshots');
      },
    },
    ...chatActions(chat),
  ];
  useCommands(actions);
  const tokens = tokensOf(chat.spent);
  return (
    <PageHeader title={titleOf(chat)}>
      {tokens > 0 && (
        <span class="chat-spent facts wide-only">
          <span>{words.tokens(formatCount(tokens))}</span>
          <span>
            {runWords.cost} {costOfRun(chat)}
          </span>
        </span>
      )}
      <Button kind="ghost" icon={PanelRight} label={words.workspace} pressed={isPaneOpen} onClick={togglePane} />
      <Menu items={actions} />
    </PageHeader>
  );
}

export function ChatPage() {
  const id = route.value.path[1];
  const { repository } = useContext(Workspace);
  const live = useConversation(id);
  const agents = useBuiltinAgents();
  const models = useModels().value;
  const { chat, run, turns = [] } = live.value ?? {};
  const isBusy = turns.some(isOpenTurn);
  const stop = !!chat &&
    isBusy && {
      label: words.stop,
      icon: Square,
      keys: 's',
      run: () => {
        act((client) => client.post(path`/conversations/${chat.id}/cancel`));
      },
    };
  useCommands([stop]);

  if (id && live.error?.status === 404) {
    return (
      <>
        <PageHeader title={id} />
        <Empty icon={SearchX} title={words.missing(id)}>
          <Button href={chatLink()}>{words.newChat}</Button>
        </Empty>
      </>
    );
  }
  if (!repository) return <Loading />;

  const named = (name: string) => agents.value?.find((candidate) => candidate.name === name);
  const agent = chat ? named(chat.agent) : (named(choice.value.agent) ?? named(usualAgent));
  const unsent = unsentOf(repository, id);
  const send = async (client: Client, text: string) => {
    const wanted = { agent: agent?.name ?? choice.value.agent, model: choice.value.model || undefined };
    const target =
      id ??
      (await client.postOnce<Conversation>('/conversations', wanted, await unsent.keyFor(JSON.stringify(wanted)))).id;
    await client.postOnce(path`/conversations/${target}/messages`, { text }, await unsent.keyFor(target, text));
    unsent.drop(text);
    if (id || route.peek().path.join() !== 'chat') return;
    unsentOf(repository, target).text = unsent.text;
    unsent.text = '';
    redirect(chatLink(target));
  };
  const chooseModel = (model: string) => {
    if (id) act((client) => client.patch(path`/conversations/${id}`, { model }));
    else choice.value = { ...choice.value, model };
  };
  const agentChoices = agents.value?.map(({ name }) => ({
    label: name,
    run: () => (choice.value = { agent: name, model: '' }),
  }));
  const usualModel = agent?.model || models?.roles.chat || models?.effective_default || words.model;

  return (
    <>
      {chat ? <Header chat={chat} /> : <PageHeader title={id ?? words.newChat} />}
      {run && <Verdict run={run} />}
      <div class="chat">
        <div class="chat-main fill">
          {chat && <Thread key={chat.id} id={chat.id} turns={turns} />}
          {id && !chat && <Missing live={live} />}
          {!id &&
            (agents.value ? (
              <Start agent={agent} hasModel={!!agent?.installed || !!choice.value.model} />
            ) : (
              <Missing live={agents} />
            ))}
          <Composer key="composer" unsent={unsent} send={send} stop={stop}>
            {chat && (
              <a class="button ghost" href={link(['agents', chat.agent])} title={words.agent}>
                <Icon of={Bot} />
                <span class="one-line">{chat.agent}</span>
              </a>
            )}
            {!id && agentChoices && (
              <Menu label={words.agent} icon={Bot} items={agentChoices}>
                <span class="one-line">{agent?.name}</span>
              </Menu>
            )}
            <ModelButton
              label={words.model}
              value={id ? (chat?.model ?? '') : choice.value.model}
              usual={usualModel}
              required={!!id}
              onChange={chooseModel}
            />
          </Composer>
        </div>
        {chat && route.value.query.pane && <FilesPane key={chat.id} chat={chat} turns={turns} />}
      </div>
    </>
  );
}
