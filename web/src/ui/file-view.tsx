import './file-view.css';

import { ArrowLeft } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

import { words } from '../strings/files';
import { Button, CopyButton } from './button';
import { Code } from './code';
import { Segments } from './fields';
import { Markdown } from './markdown';

/** Laying out more as Markdown would hold up the page. */
const longestMarkdown = 500_000;

interface Props {
  file: string;
  /** Undefined unless it has loaded and is text. */
  text: string | undefined;
  onBack: () => void;
  actions?: ComponentChildren;
  /** Draws what is below the bar. `content` is the text, as source or as Markdown. */
  children: (content: ComponentChildren) => ComponentChildren;
}

/** One file, below a bar with its name. */
export function FileView({ file, text, onBack, actions, children }: Props) {
  const [view, setView] = useState<'preview' | 'source'>('preview');
  const views = (['preview', 'source'] as const).map((value) => ({ value, label: words[value] }));
  const isMarkdown = /\.(md|markdown)$/i.test(file) && text !== undefined && text.length <= longestMarkdown;
  const content =
    text !== undefined &&
    (isMarkdown && view === 'preview' ? (
      <Markdown text={text.replace(/^\uFEFF/, '')} />
    ) : (
      <Code text={text} language={file} />
    ));
  return (
    <>
      <div class="pane-bar row">
        <Button kind="ghost" icon={ArrowLeft} label={words.allFiles} onClick={onBack} />
        <h2 class="mono one-line grow" title={file}>
          {file}
        </h2>
        {isMarkdown && <Segments label={words.view} options={views} value={view} onChange={setView} />}
        {text !== undefined && <CopyButton text={text} />}
        {actions}
      </div>
      <div class="file-viewer" role="group" aria-label={file} tabIndex={0}>
        {children(content)}
      </div>
    </>
  );
}
