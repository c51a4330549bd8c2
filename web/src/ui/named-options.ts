/** A choice among named things, or of none. The `chosen` one stays in it, even if it is gone. */
export function namedOptions(items: { name: string }[], none: string, chosen: string) {
  const names = new Set(['', ...items.map(({ name }) => name), chosen]);
  return [...names].map((value) => ({ value, label: value || none }));
}
