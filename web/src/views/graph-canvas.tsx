// Tasks and the arrows between them, to pan and zoom. It shows a run's tasks, or those of a plan.
import './graph.css';

import { Minus, Plus, Scan } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';

import { useCommands } from '../state/commands';
import { words } from '../strings/tasks';
import { Button } from '../ui/button';
import type { Linked } from './critical-path';
import { useCamera } from './graph-camera';
import { type Edge, layOut, node, type Point } from './graph-layout';

/** Tasks this far outside the window are drawn too, so that the keyboard can reach them. */
const slack = 300;
/** A task that waits for thousands has that many arrows, and some of them say as much. */
const mostEdges = 800;

const shapeOf = (edges: Edge[]) =>
  edges
    .slice(0, mostEdges)
    .map((edge) => edge.shape)
    .join('');

/** The style of a task's element. */
export const boxAt = ({ x, y }: Point) => ({
  left: `${x}px`,
  top: `${y}px`,
  width: `${node.width}px`,
  height: `${node.height}px`,
});

interface Props<Item> {
  /** Each after its dependencies. */
  ordered: Item[];
  /** Gives an element with data-task. */
  draw: (item: Item, place: Point) => ComponentChildren;
  /** The id to show first, if not all fit. */
  interest?: string;
  /** For each id on the critical path, the next. */
  nextOnPath?: Map<string, string | undefined>;
  /** As one block of a page, which keeps the wheel and the keys for itself. */
  inPage?: boolean;
  children?: ComponentChildren;
}

export function GraphCanvas<Item extends Linked>(props: Props<Item>) {
  const { ordered, draw, interest = '', nextOnPath, inPage = false, children } = props;
  const structure = useMemo(
    () => ordered.map(({ id, dependencies }) => [id, ...dependencies].join()).join(';'),
    [ordered],
  );
  const layout = useMemo(() => layOut(ordered), [structure]);
  const index = useMemo(() => new Map(ordered.map((item) => [item.id, item])), [ordered]);
  const camera = useCamera(layout, layout.places.get(interest), inPage);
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

  return (
    <div class={inPage ? 'graph in-page' : 'graph fill'} style={{ '--graph-height': `${layout.height}px` }}>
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
            <path class="critical" d={shapeOf(edges.filter(({ from, to }) => nextOnPath?.get(from) === to))} />
            <path class="pointed" d={shapeOf(edges.filter(({ from, to }) => from === pointed || to === pointed))} />
          </svg>
          {[...seen].map(([id, place]) => draw(index.get(id) as Item, place))}
        </div>
      </div>
      {children}
      <div class="graph-controls card">
        {controls.map(({ label, icon, run }) => (
          <Button kind="ghost" icon={icon} label={label} onClick={run} />
        ))}
      </div>
    </div>
  );
}
