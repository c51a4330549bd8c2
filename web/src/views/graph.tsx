import './graph.css';

import { Minus, Plus, Scan } from 'lucide-preact';
import { useContext, useMemo, useState } from 'preact/hooks';

import type { Task } from '../api/types';
import { useAttempts } from '../state/attempts';
import { useCommands } from '../state/commands';
import { taskLink } from '../state/route';
import { RunTasks } from '../state/tasks';
import { common } from '../strings/common';
import { formatDuration } from '../strings/format';
import { words } from '../strings/tasks';
import { Button } from '../ui/button';
import { StatusIcon } from '../ui/status';
import { criticalPath, inDependencyOrder } from './critical-path';
import { useCamera } from './graph-camera';
import { type Edge, layOut, node, type Point } from './graph-layout';
import type { RunProps } from './registry';
import { agentOf, byId, NoTasks, type Situation, useSituations } from './task-facts';

/** Tasks this far outside the window are drawn too, so that the keyboard can reach them. */
const slack = 300;
/** A task that waits for thousands has that many arrows, and some of them say as much. */
const mostEdges = 800;

const shapeOf = (edges: Edge[]) =>
  edges
    .slice(0, mostEdges)
    .map((edge) => edge.shape)
    .join('');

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
      style={{ left: `${place.x}px`, top: `${place.y}px`, width: `${node.width}px`, height: `${node.height}px` }}
      draggable={false}
      data-task={task.id}
      data-status={task.status}
      data-critical={isCritical}
      data-item
    >
      <StatusIcon status={task.status} />
      <h3 class="one-line">{task.title || task.id}</h3>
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
  const index = useMemo(() => byId(tasks), [tasks]);
  const ordered = useMemo(() => inDependencyOrder(tasks), [tasks]);
  // Tasks are only added, and a card that is replaced keeps its place in the list.
  const structure = useMemo(() => tasks.map((task) => task.dependencies.join()).join(';'), [tasks]);
  const layout = useMemo(() => layOut(ordered), [structure]);
  const critical = useMemo(() => criticalPath(ordered, attempts ?? [], Date.now()), [ordered, attempts]);
  const nextOnPath = useMemo(() => new Map(critical.ids.map((id, at) => [id, critical.ids[at + 1]])), [critical]);
  const unfinished =
    ordered.find((task) => task.status === 'running') ?? ordered.find((task) => task.status !== 'completed');
  const camera = useCamera(layout, unfinished && layout.places.get(unfinished.id));
  const [pointed, setPointed] = useState<string>();

  const controls = [
    { label: words.zoomOut, icon: Minus, keys: '-', run: camera.zoomOut },
    { label: words.zoomIn, icon: Plus, keys: '+', run: camera.zoomIn },
    { label: words.fit, icon: Scan, keys: '0', run: camera.fit },
  ];
  useCommands(controls);

  const seen = new Map<string, Point>();
  for (const [id, place] of layout.places) if (camera.sees(place, slack)) seen.set(id, place);
  const edges = layout.edges.filter(({ from, to }) => seen.has(from) || seen.has(to));
  const { x, y, k } = camera.view;

  const point = ({ target }: Event) => {
    const id = (target as Element).closest<HTMLElement>('[data-task]')?.dataset.task;
    setPointed(id);
    return id;
  };
  const follow = (event: FocusEvent) => {
    const place = layout.places.get(point(event) ?? '');
    if (place && (event.target as Element).matches(':focus-visible')) camera.reveal(place);
  };
  const drawTask = ([id, place]: [string, Point]) => {
    const task = index.get(id) as Task;
    return (
      <GraphTask
        key={id}
        runId={run.id}
        task={task}
        place={place}
        isCritical={nextOnPath.has(id)}
        {...situationOf(task)}
      />
    );
  };

  return (
    <div class="graph fill">
      <div
        ref={camera.frame}
        class="graph-frame"
        role="group"
        aria-label={words.graph}
        tabIndex={0}
        onKeyDown={camera.panByKey}
        onPointerOver={point}
        onFocusIn={follow}
      >
        <div class="graph-plane" style={{ transform: `translate(${x}px, ${y}px) scale(${k})` }}>
          <svg aria-hidden="true">
            <path d={shapeOf(edges)} />
            <path class="critical" d={shapeOf(edges.filter(({ from, to }) => nextOnPath.get(from) === to))} />
            <path class="pointed" d={shapeOf(edges.filter(({ from, to }) => from === pointed || to === pointed))} />
          </svg>
          {[...seen].map(drawTask)}
        </div>
      </div>
      <p class="graph-legend card row small" title={words.criticalHelp}>
        {words.criticalPath}
        <span class="muted">
          {words.pathLength(critical.ids.length, critical.spentMs ? formatDuration(critical.spentMs) : '')}
        </span>
      </p>
      <div class="graph-controls card">
        {controls.map(({ label, icon, run }) => (
          <Button kind="ghost" icon={icon} label={label} onClick={run} />
        ))}
      </div>
    </div>
  );
}

export function Graph({ run }: RunProps) {
  const tasks = useContext(RunTasks);
  return tasks.length > 0 ? <Drawing run={run} tasks={tasks} /> : <NoTasks />;
}
