import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

import { common } from '../strings/common';
import { Button } from './button';

const partSize = 100;

/** The start of a list that may be long, within a page that scrolls, and a button for more of it. */
export function InParts<Item>({ items, children }: { items: Item[]; children: (shown: Item[]) => ComponentChildren }) {
  const [count, setCount] = useState(partSize);
  const showMore = () => {
    setCount(count * 2);
  };
  return (
    <>
      {children(items.slice(0, count))}
      {items.length > count && (
        <div>
          <Button onClick={showMore}>{common.showMore}</Button>
        </div>
      )}
    </>
  );
}
