// Evidence, and the citations that open it. All of its text comes from the web.
import { ExternalLink } from 'lucide-preact';
import { useState } from 'preact/hooks';

import type { Evidence } from '../../api/research-types';
import { common } from '../../strings/common';
import { words } from '../../strings/research';
import { Properties, Section } from '../../ui/blocks';
import { Dialog, openDialog } from '../../ui/dialog';
import { Checkbox } from '../../ui/fields';
import { InParts } from '../../ui/in-parts';
import { Markdown, TextDrawer } from '../../ui/markdown';
import { reveal, revealLines } from '../../ui/revealed';
import { Badge, Icon } from '../../ui/status';

// These read a citation as the daemon's check does: any brackets that hold an id, or a range of ids.
const brackets = /([[【［][^[\]【】［］]*[\]】］])/;
const reference = /\b(E\d+(?: *(?:[-‐‑–—~]|\.\.\.?|to|through) *E?\d+)?)\b/i;
const longestRange = 200;
/** With escaped brackets, or as a link, whose address would be the writer's word and not the evidence's. */
const disguised = /\\?\[(E\d+(?:[,; –-]+E\d+)*(?::[^\]\\\n]*)?)\\?\](?:\(https?:[^()\s]*\))?/gi;

function Address({ url }: { url: string }) {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) return <>{reveal(url)}</>;
  return (
    <a class="link" href={url} target="_blank" rel="noopener noreferrer">
      {reveal(url)} <Icon of={ExternalLink} />
    </a>
  );
}

const opening = (item: Evidence) => () => {
  openDialog(
    <Dialog title={`${item.id}: ${item.title || item.domain}`}>
      <div class="evidence-details stack">
        {[item.snippet, ...item.other_snippets].map((text) => text && <blockquote>{revealLines(text)}</blockquote>)}
        <Properties
          items={[
            [words.domain, item.domain],
            ['URL', item.url && <Address url={item.url} />],
            [words.date, item.date || common.unknown],
            [words.source, item.source],
            [words.query, item.query],
            [words.score, item.score === null ? words.noScore : String(Number(item.score.toPrecision(3)))],
          ]}
        />
      </div>
    </Dialog>,
  );
};

function idsIn(text: string) {
  const [first = 0, last = first] = text.match(/\d+/g)?.map(Number) ?? [];
  const isRange = first <= last && last - first <= longestRange;
  const numbers = isRange ? Array.from({ length: last - first + 1 }, (_, index) => first + index) : [first, last];
  return numbers.map((number) => `E${number}`);
}

/** Markdown in which each citation is a button. */
export function CitingMarkdown({ body, evidence }: { body: string; evidence: Evidence[] }) {
  const known = new Map(evidence.map((item) => [item.id, item]));
  const drawId = (id: string, index: number) => {
    const item = known.get(id);
    return (
      <>
        {index > 0 && ', '}
        {item ? (
          <button type="button" class="citation" title={item.title} data-item onClick={opening(item)}>
            {id}
          </button>
        ) : (
          <span class="citation tone-bad" title={words.unknownId}>
            {id}
            <span class="unseen"> {words.unknownId}</span>
          </span>
        )}
      </>
    );
  };
  const drawCitation = (text: string) => (
    <span class="muted">
      {text.split(reference).map((part, index) => (index % 2 ? idsIn(part).map(drawId) : part))}
    </span>
  );
  const draw = (text: string) =>
    text.split(brackets).map((part, index) => (index % 2 && reference.test(part) ? drawCitation(part) : part));
  return (
    <TextDrawer.Provider value={draw}>
      <Markdown text={body.replace(disguised, '[$1]')} />
    </TextDrawer.Provider>
  );
}

export function EvidenceList({ evidence }: { evidence: Evidence[] }) {
  const [onlyCited, setOnlyCited] = useState(false);
  const drawItem = (item: Evidence) => (
    <li key={item.id}>
      <button type="button" class="evidence-line" data-evidence={item.id} data-item onClick={opening(item)}>
        <span class="muted">{item.id}</span>
        <span class="one-line">{reveal(item.title || item.url)}</span>
        <span>{item.cited && <Badge tone="active">{words.cited}</Badge>}</span>
        <span class="facts one-line">
          {[item.domain, item.date, item.source].map((fact) => fact && <span>{fact}</span>)}
        </span>
      </button>
    </li>
  );
  const filter = evidence.some(({ cited }) => cited) && (
    <Checkbox label={words.onlyCited} value={onlyCited} onChange={setOnlyCited} />
  );
  return (
    <Section title={words.evidence} aside={filter}>
      <InParts items={evidence.filter(({ cited }) => cited || !filter || !onlyCited)}>
        {(shown) => <ul>{shown.map(drawItem)}</ul>}
      </InParts>
    </Section>
  );
}
