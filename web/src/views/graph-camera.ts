// Panning and zooming, by mouse, touch and keyboard.
import { select } from 'd3-selection';
import { type D3ZoomEvent, zoom, zoomIdentity } from 'd3-zoom';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';

import { type Layout, node, type Point } from './graph-layout';

const margin = 24;
const zoomStep = 1.3;
const panStep = 80;
const scales: [number, number] = [0.25, 2];
/** The first view is never smaller, since the text must be readable. */
const smallestAtFirst = 0.7;

const directions: Partial<Record<string, Point>> = {
  ArrowLeft: { x: 1, y: 0 },
  ArrowRight: { x: -1, y: 0 },
  ArrowUp: { x: 0, y: 1 },
  ArrowDown: { x: 0, y: -1 },
};

/** If the graph does not fit, the first view is centred on `interest`. `inPage` leaves the plain wheel to the page. */
export function useCamera(layout: Layout, interest: Point | undefined, inPage: boolean) {
  const frame = useRef<HTMLDivElement>(null);
  const [view, setView] = useState(zoomIdentity);
  const [size, setSize] = useState({ width: 0, height: 0 });
  const isMovedByHand = useRef(false);
  const behaviour = useMemo(() => zoom<HTMLDivElement, unknown>().scaleExtent(scales).clickDistance(4), []);
  const surface = () => select(frame.current as HTMLDivElement);

  const fit = (smallest: number) => {
    const room = { x: size.width - 2 * margin, y: size.height - 2 * margin };
    const scale = Math.max(Math.min(room.x / layout.width, room.y / layout.height, 1), smallest);
    const offset = (space: number, length: number, centre: number) => {
      const spare = space - length * scale;
      return margin + (spare >= 0 ? spare / 2 : Math.min(Math.max(space / 2 - centre * scale, spare), 0));
    };
    const x = offset(room.x, layout.width, (interest?.x ?? 0) + node.width / 2);
    const y = offset(room.y, layout.height, (interest?.y ?? 0) + node.height / 2);
    behaviour.transform(surface(), zoomIdentity.translate(x, y).scale(scale));
  };

  useLayoutEffect(() => {
    const element = frame.current as HTMLDivElement;
    behaviour.on('zoom', ({ transform, sourceEvent }: D3ZoomEvent<HTMLDivElement, unknown>) => {
      if (sourceEvent) isMovedByHand.current = true;
      setView(transform);
    });
    if (inPage) behaviour.filter((event: MouseEvent) => (event.type === 'wheel' ? event.ctrlKey : !event.button));
    surface().call(behaviour).on('dblclick.zoom', null);
    const observer = new ResizeObserver(() => {
      setSize({ width: element.clientWidth, height: element.clientHeight });
    });
    observer.observe(element);
    return () => {
      observer.disconnect();
    };
  }, []);
  useLayoutEffect(() => {
    if (!isMovedByHand.current) fit(smallestAtFirst);
  }, [layout, size]);

  const byHand = (move: () => void) => () => {
    isMovedByHand.current = true;
    move();
  };
  const zoomBy = (factor: number) =>
    byHand(() => {
      behaviour.scaleBy(surface(), factor);
    });
  /** `slack` widens the window on every side, or narrows it if it is negative. */
  const sees = ({ x, y }: Point, slack: number) =>
    view.applyX(x + node.width) > -slack &&
    view.applyX(x) < size.width + slack &&
    view.applyY(y + node.height) > -slack &&
    view.applyY(y) < size.height + slack;

  return {
    frame,
    view,
    sees,
    zoomIn: zoomBy(zoomStep),
    zoomOut: zoomBy(1 / zoomStep),
    fit: byHand(() => {
      fit(scales[0]);
    }),
    reveal: (place: Point) => {
      if (!sees(place, -node.height))
        behaviour.translateTo(surface(), place.x + node.width / 2, place.y + node.height / 2);
    },
    panByKey: (event: KeyboardEvent) => {
      const direction = directions[event.key];
      if (!direction) return;
      event.preventDefault();
      isMovedByHand.current = true;
      behaviour.translateBy(surface(), (direction.x * panStep) / view.k, (direction.y * panStep) / view.k);
    },
  };
}
