/** Hands a row of the table to bench/node_rows.py. `beside` has other figures by name, in the same unit. */
export function row(work, value, unit, beside = {}) {
  console.log(JSON.stringify({ work, value, unit, beside }));
}
