// marked only parses. The elements are made here from its tokens, so no text ever passes through an HTML parser whole.
import './markdown.css';

import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { type ComponentChildren, h } from 'preact';
import { useContext, useMemo } from 'preact/hooks';

import { CopyButton } from './button';
import { Code } from './code';
import { TextDrawer } from './markdown';

function decodeEntities(text: string) {
  const decode = (entity: string) => new DOMParser().parseFromString(`<p>${entity}`, 'text/html').body.textContent;
  return text.replace(/&#?\w+;/g, decode);
}

function PlainText({ text }: { text: string }) {
  return <>{useContext(TextDrawer)?.(text) ?? text}</>;
}

/** Says where the link leads, unless its text does. An installed app and a phone have no status bar for that. */
function anchor({ href: written, text }: Tokens.Link | Tokens.Image, children: ComponentChildren) {
  const href = text === written ? written : decodeEntities(written);
  if (!/^(https?:\/\/|mailto:)/i.test(href) || !URL.canParse(href)) return children;
  const { host, pathname } = new URL(href);
  const goal = host || pathname;
  return (
    <>
      <a class="link" href={href} title={href} target="_blank" rel="noreferrer">
        <TextDrawer.Provider value={undefined}>{children}</TextDrawer.Provider>
      </a>
      {text !== goal && text !== href && <span class="muted"> ({goal})</span>}
    </>
  );
}

function table({ header, rows }: Tokens.Table) {
  const cells = (tag: 'th' | 'td', row: Tokens.TableCell[]) => (
    <tr>{row.map((cell) => h(tag, { style: { textAlign: cell.align } }, draw(cell.tokens)))}</tr>
  );
  return (
    <div class="table-frame" tabIndex={0}>
      <table class="table">
        <thead>{cells('th', header)}</thead>
        <tbody>{rows.map((row) => cells('td', row))}</tbody>
      </table>
    </div>
  );
}

function drawToken(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case 'heading':
      // The page has the only first-level heading.
      return h(`h${Math.min(token.depth + 1, 6)}`, null, draw(token.tokens));
    case 'paragraph':
      return <p>{draw(token.tokens)}</p>;
    case 'blockquote':
    case 'strong':
    case 'em':
    case 'del':
      return h(token.type, null, draw(token.tokens));
    case 'list':
      return token.ordered ? <ol start={Number(token.start)}>{draw(token.items)}</ol> : <ul>{draw(token.items)}</ul>;
    case 'list_item':
      return <li>{draw(token.tokens)}</li>;
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ ';
    case 'table':
      return table(token);
    case 'code':
      return (
        <div class="code-block">
          <Code text={token.text} language={token.lang?.split(' ')[0] ?? ''} />
          <CopyButton text={token.text} />
        </div>
      );
    case 'codespan':
      return <code>{token.text}</code>;
    case 'link':
      return anchor(token, draw(token.tokens));
    case 'image':
      return anchor(token, token.text || token.href);
    case 'text':
      return token.tokens ? draw(token.tokens) : <PlainText text={decodeEntities(token.text)} />;
    case 'html':
      return token.block ? <p>{token.text}</p> : token.text;
    case 'escape':
      return token.text;
    case 'br':
    case 'hr':
      return h(token.type, null);
    case 'space':
    case 'def':
      return null;
  }
}

const draw = (tokens: Token[]) => (tokens as MarkedToken[]).map(drawToken);

export function MarkdownTree({ text }: { text: string }) {
  return <div class="markdown">{useMemo(() => draw(Lexer.lex(text)), [text])}</div>;
}
