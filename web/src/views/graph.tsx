import { useContext, useMemo } from 'preact/hooks';

import type { Task } from '../api/types';
import { useAttempts } from '../state/attempts';
import { taskLink } from '../state/route';
import { RunTasks } from '../state/tasks';
import { common } from '../strings/common';
import { formatDuration } from '../strings/format';
import { words } from '../strings/tasks';
import { StatusIcon } from '../ui/status';
import { criticalPath, inDependencyOrder } from './critical-path';
import { boxAt, GraphCanvas } from './graph-canvas';
import type { Point } from './graph-layout';
import type { RunProps } from './registry';
import { agentOf, NoTasks, type Situation, statusOf, titleOf, useSituations } from './task-facts';

interface NodeProps extends Situation {
  runId: string;
  task: Task;
  place: Point;
  isCritical: boolean;
}

/** None of its props changes while the view moves, so it is not drawn again then. */
function GraphTask({ runId, task, place, isCritical, text, tone }: NodeProps) {
  return (
    <a
      class="graph-task card"
      href={taskLink(runId, task.id)}
      title={`${task.title}\n${text}`}
      style={boxAt(place)}
      draggable={false}
      data-task={task.id}
      data-status={task.status}
      data-critical={isCritical}
      data-item
    >
      <StatusIcon status={statusOf(task)} />
      <h3 class="one-line">{titleOf(task) || task.id}</h3>
      <span class="facts one-line">
        <span>{task.id}</span>
        <span>{agentOf(task)}</span>
      </span>
      <span class={`small one-line tone-${tone}`}>{text || common.status[task.status]}</span>
    </a>
  );
}

function Drawing({ run, tasks }: RunProps & { tasks: Task[] }) {
  const attempts = useAttempts(run.id).value;
  const situationOf = useSituations(run);
  const ordered = useMemo(() => inDependencyOrder(tasks), [tasks]);
  const critical = useMemo(() => criticalPath(ordered, attempts ?? [], Date.now()), [ordered, attempts]);
  const nextOnPath = useMemo(() => new Map(critical.ids.map((id, at) => [id, critical.ids[at + 1]])), [critical]);
  const unfinished =
    ordered.find((task) => task.status === 'running') ?? ordered.find((task) => task.status !== 'completed');
  const draw = (task: Task, place: Point) => (
    <GraphTask
      key={task.id}
      runId={run.id}
      task={task}
      place={place}
      isCritical={nextOnPath.has(task.id)}
      {...situationOf(task)}
    />
  );
  return (
    <GraphCanvas ordered={ordered} draw={draw} interest={unfinished?.id} nextOnPath={nextOnPath}>
      <p class="graph-legend card row small" title={words.criticalHelp}>
        {words.criticalPath}
        <span class="muted">
          {words.pathLength(critical.ids.length, critical.spentMs ? formatDuration(critical.spentMs) : '')}
        </span>
      </p>
    </GraphCanvas>
  );
}

export function Graph({ run }: RunProps) {
  const tasks = useContext(RunTasks);
  return tasks.length > 0 ? <Drawing run={run} tasks={tasks} /> : <NoTasks />;
}
