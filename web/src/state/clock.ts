import { useEffect, useState } from 'preact/hooks';

/** The present time. With `ticking`, the component is drawn again each second. */
export function useNow(ticking: boolean) {
  const [, redraw] = useState({});
  useEffect(() => {
    if (!ticking) return undefined;
    const timer = setInterval(() => {
      redraw({});
    }, 1000);
    return () => {
      clearInterval(timer);
    };
  }, [ticking]);
  return Date.now();
}
