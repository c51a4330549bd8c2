// The rows of a diff that hold code.
import { words } from '../../strings/review';
import { reveal } from '../../ui/revealed';
import { piecesOf } from './highlight';
import type { FileDiff, Line } from './patch';

const longestShown = 5000;
const signs = { context: '', added: '+', removed: '−' };

export const Revealed = ({ text }: { text: string }) => <>{reveal(text)}</>;

function Code({ line, file }: { line: Line; file: FileDiff }) {
  // A carriage return at the end is worth showing only where it is the change.
  const hidesReturn = line.text.endsWith('\r') && (!line.twin || line.twin.text.endsWith('\r'));
  const pieces = piecesOf(line, file.path).map(({ text, syntax, changed }, index, all) => {
    const shown = reveal((hidesReturn && index === all.length - 1 ? text.slice(0, -1) : text).slice(0, longestShown));
    return changed || syntax ? <span class={changed ? `${syntax} changed` : syntax}>{shown}</span> : shown;
  });
  return (
    <span class={`diff-code ${line.kind}`} data-sign={signs[line.kind]}>
      {pieces}
      {line.text.length > longestShown && (
        <span class="diff-aside">{words.moreCharacters(line.text.length - longestShown)}</span>
      )}
      {line.lacksNewline && <span class="diff-aside">{words.noNewline}</span>}
    </span>
  );
}

export type OnComment = (file: FileDiff, line?: Line) => void;

interface Props {
  file: FileDiff;
  onComment?: OnComment;
}

/** In a unified diff, a line that is on both sides has its earlier number beside it, as a decoration. */
function Gutter({ file, line, number, onComment }: Props & { line: Line; number: number }) {
  const shared = { class: `diff-gutter ${line.kind}`, 'data-before': line.before, children: number };
  if (!onComment) return <span {...shared} />;
  const label = line.kind === 'removed' ? words.commentOnRemoved(number) : words.commentOnLine(number);
  const comment = () => {
    onComment(file, line);
  };
  return <button {...shared} type="button" title={label} aria-label={label} onClick={comment} />;
}

export function UnifiedLine(props: Props & { line: Line }) {
  const { line } = props;
  return (
    <div class="diff-line unified">
      <Gutter {...props} number={line.kind === 'removed' ? line.before : line.after} />
      <Code {...props} />
    </div>
  );
}

export function SplitLine({ left, right, ...props }: Props & { left?: Line; right?: Line }) {
  const side = (line: Line | undefined, number: 'before' | 'after') => (
    <div class={line ? 'diff-line' : 'diff-line absent'}>
      {line && <Gutter {...props} line={line} number={line[number]} />}
      {line && <Code {...props} line={line} />}
    </div>
  );
  return (
    <div class="diff-pair">
      {side(left, 'before')}
      {side(right, 'after')}
    </div>
  );
}
