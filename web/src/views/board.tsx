import './board.css';

import { useContext, useMemo } from 'preact/hooks';

import type { Task } from '../api/types';
import { route, setQuery, taskLink } from '../state/route';
import { RunTasks } from '../state/tasks';
import { common } from '../strings/common';
import { words } from '../strings/tasks';
import { TextField } from '../ui/fields';
import { Prose } from '../ui/prose';
import { Icon, StatusIcon, toneOf } from '../ui/status';
import { VirtualList } from '../ui/virtual-list';
import type { RunProps } from './registry';
import { agentOf, matches, NoTasks, roleIcons, type Situation, statusOf, titleOf, useSituations } from './task-facts';

/** A run with no more tasks than this fits on the screen, and needs no filter. */
const fewTasks = 12;
const columns = ['pending', 'running', 'failed', 'completed'] as const;

function columnOf(task: Task) {
  const status = statusOf(task);
  if (status === 'waiting') return 'running';
  return status === 'blocked' || status === 'cancelled' ? 'failed' : status;
}

/** Its props are plain values, so that it is drawn again only when it changes. */
function BoardCard({ task, runId, ...situation }: { task: Task; runId: string } & Situation) {
  return (
    <a class="task-card card" href={taskLink(runId, task.id)} data-task={task.id} data-item>
      <p class="row small muted">
        <span class="one-line grow">{task.id}</span>
        {task.attempts > 1 && <span class="one-line">{words.attempt(task.attempts)}</span>}
        <StatusIcon status={statusOf(task)} />
        <span class="unseen">{common.status[statusOf(task)]}</span>
      </p>
      <h3 class="two-lines">{titleOf(task) || task.id}</h3>
      {situation.text && (
        <p class={`small two-lines tone-${situation.tone}`} title={situation.text}>
          <Prose text={situation.text} />
        </p>
      )}
      <p class="row small muted">
        <span class="chip">
          <Icon of={roleIcons[task.role]} />
          {common.role[task.role]}
        </span>
        {task.member && task.role !== 'Leader' && <span class="chip one-line">{task.member}</span>}
        <span class="chip one-line">{agentOf(task)}</span>
      </p>
    </a>
  );
}

export function Board({ run }: RunProps) {
  const tasks = useContext(RunTasks);
  const filter = route.value.query.filter ?? '';
  const situationOf = useSituations(run);
  const grouped = useMemo(() => {
    const shown = filter ? tasks.filter((task) => matches(task, filter)) : tasks;
    return columns.map((status) => ({ status, items: shown.filter((task) => columnOf(task) === status) }));
  }, [tasks, filter]);
  const setFilter = (text: string) => {
    setQuery({ filter: text || undefined });
  };
  if (tasks.length === 0) return <NoTasks />;
  return (
    <>
      {(tasks.length > fewTasks || filter) && (
        <div class="toolbar">
          <TextField bare label={words.filter} placeholder={words.filter} value={filter} onChange={setFilter} />
        </div>
      )}
      <div class="board">
        {grouped.map(({ status, items }) => {
          const name = status === 'failed' ? words.stuck : common.status[status];
          return (
            <section key={status} class="fill" data-column={status} data-empty={items.length === 0}>
              <h2 class="row">
                <span class={`dot tone-${toneOf(status)}`} />
                {name}
                <span class="muted">{items.length}</span>
              </h2>
              {items.length > 0 && (
                <VirtualList label={name} items={items} estimate={112} keyOf={(task) => task.id}>
                  {(task) => <BoardCard task={task} runId={run.id} {...situationOf(task)} />}
                </VirtualList>
              )}
            </section>
          );
        })}
      </div>
    </>
  );
}
