import './terminal-text.css';

import Anser from 'anser';

/** A program's output, in its colours. Of a line that was overwritten, as by a progress bar, the last state shows. */
export function TerminalText({ text }: { text: string }) {
  const settled = text
    .split('\n')
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n');
  if (!settled.includes('\x1b')) return <>{settled}</>;
  const parts = Anser.ansiToJson(settled, { use_classes: true, remove_empty: true });
  return (
    <>{parts.map(({ content, fg }) => (fg ? <span class={fg.replace('-bright', '')}>{content}</span> : content))}</>
  );
}

export function Output({ text }: { text: string }) {
  return (
    <pre class="output" tabIndex={0}>
      <TerminalText text={text.trimEnd()} />
    </pre>
  );
}
