import './guides.css';

import { MessageCircle, Plus } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

import { chatLink, link } from '../state/route';
import { signIn } from '../state/session';
import { words } from '../strings/guides';
import { Snippet } from '../ui/blocks';
import { Button } from '../ui/button';
import { TextField } from '../ui/fields';
import { AskBox } from './ask/ask-box';
import { PageHeader } from './page-header';

const example = `task: Export reports as CSV
tasks:
  - id: api
    objective: Add GET /reports.csv
    allowed_paths: [api/**]`;

export function Guide({
  heading,
  help,
  children,
}: {
  heading: ComponentChildren;
  help: string;
  children: ComponentChildren;
}) {
  return (
    <div class="guide">
      <header>
        <img src="/icon.svg" alt="" width="44" height="44" />
        {heading}
        <p class="muted">{help}</p>
      </header>
      {children}
    </div>
  );
}

export function SignIn({ refused }: { refused: boolean }) {
  const [pasted, setPasted] = useState('');
  const submit = (event: Event) => {
    event.preventDefault();
    signIn(pasted);
  };
  return (
    <main class="sign-in">
      <Guide
        heading={<h1>{refused ? words.refused : words.missing}</h1>}
        help={refused ? words.refusedHelp : words.missingHelp}
      >
        <Snippet text="agentd open --print" />
        <form class="row" onSubmit={submit}>
          <TextField label={words.paste} value={pasted} onChange={setPasted} mono required />
          <Button submit>{words.signIn}</Button>
        </form>
      </Guide>
    </main>
  );
}

export function Welcome() {
  return (
    <>
      <PageHeader title={words.welcome} />
      <div class="page welcome">
        <Guide heading={<h2>{words.title}</h2>} help={words.help}>
          <AskBox />
          <ol class="guide-steps">
            {words.steps.map(({ title, help }, index) => (
              <li class="card">
                <h3 class="row">
                  <span class="count">{index + 1}</span>
                  {title}
                </h3>
                <p class="muted">{help}</p>
              </li>
            ))}
          </ol>
          <div class="guide-actions row wrap">
            <Button icon={Plus} href={link(['new'])}>
              {words.create}
            </Button>
            <Button icon={MessageCircle} href={chatLink()}>
              {words.chat}
            </Button>
          </div>
          <p class="guide-divider muted small">{words.terminal}</p>
          <Snippet caption={words.say} text='agentd ask "add CSV export"' />
          <Snippet caption={words.write} text={example} />
          <Snippet caption={words.start} text="agentd run run.yaml" />
          <Snippet caption={words.demo} text="agentd demo" />
        </Guide>
      </div>
    </>
  );
}
