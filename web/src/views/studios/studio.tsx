import './studios.css';

import { IdCard, List, Sparkles, Trash, Users } from 'lucide-preact';
import { useState } from 'preact/hooks';

import { path } from '../../api/client';
import type { Studio } from '../../api/studio-types';
import type { Run } from '../../api/types';
import { goTo, useCommands } from '../../state/commands';
import { useFresh, useLive } from '../../state/live';
import { link, redirect, route } from '../../state/route';
import { common } from '../../strings/common';
import { words as shellWords } from '../../strings/shell';
import { words } from '../../strings/studios';
import { Empty, Missing } from '../../ui/blocks';
import { Button, CommandButton } from '../../ui/button';
import { confirmation } from '../../ui/dialog';
import { Menu } from '../../ui/menu';
import { Badge } from '../../ui/status';
import { Tabs } from '../../ui/tabs';
import { PageHeader } from '../page-header';
import { RunRow } from '../runs';
import { StudioCard } from './card';
import { changesStudios, findMember } from './changes';
import { MemberPage } from './member';
import { Team } from './team';

const runsAtOnce = 50;

function Runs({ studio }: { studio: Studio }) {
  const [count, setCount] = useState(runsAtOnce);
  const live = useLive(
    (client) => client.list<Run>(path`/studios/${studio.name}/runs`, count),
    ({ type }) => /^(run|task|gate)\./.test(type),
    [count],
  );
  const showMore = () => {
    setCount(count + runsAtOnce);
  };
  if (!live.value) return <Missing live={live} />;
  if (live.value.items.length === 0) return <Empty icon={List} title={shellWords.noRuns} help={words.noRunsHelp} />;
  return (
    <div class="run-rows">
      {live.value.items.map((run) => (
        <RunRow key={run.id} run={run} />
      ))}
      {live.value.next_cursor && <Button onClick={showMore}>{common.showMore}</Button>}
    </div>
  );
}

const views = [
  { id: 'team', icon: Users, View: Team },
  { id: 'card', icon: IdCard, View: StudioCard },
  { id: 'runs', icon: List, View: Runs },
] as const;

const parent = () => ({ label: shellWords.studios, href: link(['studios']) });

function Overview({ studio, tabId }: { studio: Studio; tabId: string | undefined }) {
  const { name, stored } = studio;
  const ask = { label: words.ask, icon: Sparkles, keys: 'a', run: goTo(link(['ask'], { studio: name })) };
  const remove = stored && {
    label: words.delete,
    icon: Trash,
    danger: true,
    run: confirmation(words.delete, name, words.deleteHelp, async (client) => {
      redirect(link(['studios']));
      await client.delete(path`/studios/${name}`);
    }),
  };
  useCommands([ask, remove]);
  const { id: current, View } = views.find(({ id }) => id === tabId) ?? views[0];
  const tabs = views.map(({ id, icon }) => ({ id, icon, label: words[id], href: link(['studios', name, id]) }));
  return (
    <>
      <PageHeader title={name} parent={parent()} badge={!stored && <Badge>{words.notAdded}</Badge>}>
        <CommandButton command={ask} />
        {remove && <Menu items={[remove]} />}
      </PageHeader>
      <Tabs label={name} tabs={tabs} current={current} />
      <View studio={studio} />
    </>
  );
}

export function StudioPage({ name }: { name: string }) {
  const live = useFresh((client) => client.get<Studio>(path`/studios/${name}`), changesStudios);
  const [, , tabId, memberName] = route.value.path;
  const studio = live.value;
  if (!studio) {
    return (
      <>
        <PageHeader title={name} parent={parent()} />
        <Missing live={live} />
      </>
    );
  }
  const member = memberName && findMember(studio, memberName);
  return member ? (
    <MemberPage key={member.name} studio={studio} member={member} />
  ) : (
    <Overview studio={studio} tabId={tabId} />
  );
}
