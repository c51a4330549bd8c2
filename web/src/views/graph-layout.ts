// Where the graph's tasks and arrows go, from left to right.
import { graphlib, layout } from '@dagrejs/dagre';

import type { Linked } from './critical-path';

export interface Point {
  x: number;
  y: number;
}

export interface Edge {
  from: string;
  to: string;
  /** An SVG path. */
  shape: string;
}

export interface Layout {
  /** Top left corners. */
  places: Map<string, Point>;
  edges: Edge[];
  width: number;
  height: number;
}

export const node = { width: 224, height: 68 };
const gap = { x: 44, y: 18 };
/** Tasks plus dependencies. Past this, dagre would hold the page up, and plain columns take its place. */
const mostForDagre = 300;

/** Leaves and meets each point level, and ends in an arrowhead. */
function curve(from: Point, between: Point[], to: Point) {
  let last = { x: from.x + node.width, y: from.y + node.height / 2 };
  let shape = `M${last.x} ${last.y}`;
  for (const next of [...between, { x: to.x - 6, y: to.y + node.height / 2 }]) {
    const middle = (last.x + next.x) / 2;
    shape += `C${middle} ${last.y} ${middle} ${next.y} ${next.x} ${next.y}`;
    last = next;
  }
  return `${shape}h5m-4 -4l4 4l-4 4`;
}

/** Leaves out each dependency that follows from the others, which would only add lines. */
function directDependencies(ordered: Linked[]) {
  const ancestors = new Map<string, Set<string>>();
  return ordered.flatMap(({ id, dependencies }) => {
    const implied = new Set(dependencies.flatMap((other) => [...(ancestors.get(other) ?? [])]));
    ancestors.set(id, new Set([...implied, ...dependencies]));
    return dependencies.filter((other) => !implied.has(other)).map((from) => ({ from, to: id }));
  });
}

type Route = Omit<Edge, 'shape'> & { between: Point[] };

function withDagre(ordered: Linked[]) {
  const graph = new graphlib.Graph().setGraph({ rankdir: 'LR', ranksep: gap.x, nodesep: gap.y, edgesep: gap.y });
  // dagre keeps nodes as the keys of plain objects, where an id such as "constructor" is not safe.
  const key = (id: string) => `task ${id}`;
  const links = directDependencies(ordered);
  for (const { id } of ordered) graph.setNode(key(id), { ...node });
  for (const { from, to } of links) graph.setEdge(key(from), key(to), {});
  layout(graph);

  const places = new Map(
    ordered.map(({ id }) => {
      const centre = graph.node(key(id)) as Point;
      return [id, { x: centre.x - node.width / 2, y: centre.y - node.height / 2 }];
    }),
  );
  const routes = links.map(({ from, to }): Route => {
    // Of dagre's points, every other one is the middle of a column that the arrow passes through.
    const { points } = graph.edge(key(from), key(to)) as { points: Point[] };
    const passed = points.slice(1, -1).filter((_, index) => index % 2 === 1);
    const between = passed.flatMap(({ x, y }) => [-1, 1].map((side) => ({ x: x + (side * node.width) / 2, y })));
    return { from, to, between };
  });
  return { places, routes };
}

/** Each task stands right of its dependencies, and a column is in the order of their mean height. */
function inColumns(ordered: Linked[]) {
  const depths = new Map<string, number>();
  const columns: Linked[][] = [];
  for (const task of ordered) {
    const depth = task.dependencies.reduce((most, id) => Math.max(most, (depths.get(id) ?? 0) + 1), 0);
    depths.set(task.id, depth);
    (columns[depth] ??= []).push(task);
  }
  const places = new Map<string, Point>();
  const pullOn = ({ id, dependencies }: Linked) => {
    const sum = dependencies.reduce((total, other) => total + (places.get(other)?.y ?? 0), 0);
    return { id, pull: sum / Math.max(dependencies.length, 1) };
  };
  for (const [depth, column] of columns.entries()) {
    const sorted = column.map(pullOn).sort((above, below) => above.pull - below.pull);
    for (const [row, { id }] of sorted.entries()) {
      places.set(id, { x: depth * (node.width + gap.x), y: row * (node.height + gap.y) });
    }
  }
  const routes = ordered.flatMap(({ id, dependencies }) =>
    dependencies.map((from): Route => ({ from, to: id, between: [] })),
  );
  return { places, routes };
}

/** `ordered` has each task after its dependencies. */
export function layOut(ordered: Linked[]): Layout {
  const size = ordered.reduce((sum, task) => sum + 1 + task.dependencies.length, 0);
  const { places, routes } = size <= mostForDagre ? withDagre(ordered) : inColumns(ordered);
  const at = (id: string) => places.get(id) ?? { x: 0, y: 0 };
  const furthest = (axis: keyof Point) => [...places.values()].reduce((most, place) => Math.max(most, place[axis]), 0);
  return {
    places,
    edges: routes.map(({ from, to, between }) => ({ from, to, shape: curve(at(from), between, at(to)) })),
    width: furthest('x') + node.width,
    height: furthest('y') + node.height,
  };
}
