import { ArrowDown } from 'lucide-preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

import type { Task } from '../../api/types';
import { useApprovals } from '../../state/workspace';
import { words } from '../../strings/chat';
import { Missing } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { ApprovalCard } from '../approval';
import { useMessages } from './messages';
import { Turn } from './turn';

const turnsAtOnce = 30;
const nearEndPx = 40;

export const isOpenTurn = ({ status }: Task) => status === 'running' || status === 'pending';

/** Keeps a frame at its end while its content grows, until the person scrolls up. */
function useFollowing() {
  const frame = useRef<HTMLDivElement>(null);
  const place = useRef({ follows: true, top: 0 });
  const [isAway, setAway] = useState(false);
  const toEnd = () => {
    if (!frame.current) return;
    frame.current.scrollTop = frame.current.scrollHeight;
    place.current = { follows: true, top: frame.current.scrollTop };
    setAway(false);
  };
  const onScroll = () => {
    if (!frame.current) return;
    const { scrollTop: top, scrollHeight, clientHeight } = frame.current;
    // Content may have grown since the scroll that this reports, so only going up means leaving.
    const follows =
      scrollHeight - top - clientHeight < nearEndPx || (place.current.follows && top >= place.current.top);
    place.current = { follows, top };
    setAway(!follows);
  };
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => {
      if (place.current.follows) toEnd();
    });
    for (const element of [frame.current, frame.current?.firstElementChild]) if (element) observer.observe(element);
    return () => {
      observer.disconnect();
    };
  }, []);
  return { frame, isAway, toEnd, onScroll };
}

export function Thread({ id, turns }: { id: string; turns: Task[] }) {
  const messages = useMessages(id, turns.some(isOpenTurn));
  const approvals = useApprovals(id);
  const [first, setFirst] = useState(Math.max(turns.length - turnsAtOnce, 0));
  const { frame, isAway, toEnd, onScroll } = useFollowing();
  useLayoutEffect(toEnd, [turns.length]);
  const byTurn = messages.value;
  return (
    <div class="chat-thread fill">
      <div ref={frame} class="chat-scroll" role="log" aria-label={words.conversation} tabIndex={0} onScroll={onScroll}>
        <div class="chat-column">
          {!byTurn && <Missing live={messages} />}
          {first > 0 && (
            <Button
              onClick={() => {
                setFirst(Math.max(first - turnsAtOnce, 0));
              }}
            >
              {words.earlier}
            </Button>
          )}
          {byTurn &&
            turns
              .slice(first)
              .map((turn) => (
                <Turn
                  key={turn.id}
                  chatId={id}
                  turn={turn}
                  messages={byTurn.get(turn.id) ?? []}
                  draft={messages.draft}
                  isLast={turn === turns.at(-1)}
                />
              ))}
          {approvals.map((approval) => (
            <ApprovalCard key={approval.id} approval={approval} />
          ))}
        </div>
      </div>
      {isAway && (
        <span class="chat-to-end">
          <Button icon={ArrowDown} label={words.toEnd} onClick={toEnd} />
        </span>
      )}
    </div>
  );
}
