import './ask.css';

import { ArrowUp, Paperclip, SlidersHorizontal } from 'lucide-preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

import type { Quote, Run } from '../../api/types';
import { type Job, useAction } from '../../state/action';
import { useAgents } from '../../state/agents';
import { never, useLive } from '../../state/live';
import { navigate, runLink } from '../../state/route';
import { words } from '../../strings/ask';
import { Notice } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { Checkbox, SelectField, submitOnControlEnter } from '../../ui/fields';
import { Badge } from '../../ui/status';
import { Attached, upload, Uploading } from './attachments';
import { blankRequest, type RequestDraft, requestDraft } from './draft';

interface OptionProps {
  request: RequestDraft;
  change: (changes: Partial<RequestDraft>) => void;
  isIteration: boolean;
}

function Options({ request, change, isIteration }: OptionProps) {
  const agents = useAgents().filter(({ installed }) => installed);
  const studios = useLive((client) => client.items<{ name: string }>('/studios'), never).value ?? [];
  const choice = (key: 'agent' | 'studio', usual: string, known: { name: string }[]) => {
    const names = new Set(['', ...known.map(({ name }) => name), request[key]]);
    return (
      <SelectField
        label={words[key]}
        options={[...names].map((value) => ({ value, label: value || usual }))}
        value={request[key]}
        onChange={(value) => {
          change({ [key]: value });
        }}
      />
    );
  };
  return (
    <div class="ask-options">
      {choice('agent', words.usualAgent, agents)}
      {choice('studio', isIteration ? words.sameStudio : words.anyStudio, studios)}
      <div>
        <Checkbox
          label={words.yes}
          value={request.yes}
          onChange={(yes) => {
            change({ yes });
          }}
        />
        <p class="small muted">{words.yesHelp}</p>
      </div>
    </div>
  );
}

interface Props {
  /** The run to iterate on, and the part of its result that was selected. */
  from?: string;
  quote?: Quote;
  autofocus?: boolean;
}

export function AskBox({ from, quote, autofocus }: Props) {
  const { draft, change } = requestDraft(from);
  const request = draft.value;
  const [arriving, setArriving] = useState<{ key: string; file: File }[]>([]);
  const [showsOptions, setShowsOptions] = useState(false);
  const [isDropTarget, setIsDropTarget] = useState(false);
  const { busy, error, run } = useAction();
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (autofocus) field.current?.focus();
  }, []);

  const attach = (files: FileList | null | undefined) => {
    setArriving([...arriving, ...[...(files ?? [])].map((file) => ({ key: crypto.randomUUID(), file }))]);
  };
  const drawArriving = ({ key, file }: (typeof arriving)[number]) => {
    const remove = () => {
      setArriving((all) => all.filter((other) => other.key !== key));
    };
    const send: Job = async (client) => {
      const uploaded = await upload(client, file);
      const { files } = draft.peek();
      if (files.some(({ name }) => name === uploaded.name)) throw new Error(words.sameName(file.name));
      change({ files: [...files, uploaded] });
      remove();
    };
    return <Uploading key={key} name={file.name} send={send} remove={remove} />;
  };
  const drag = (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    setIsDropTarget(event.type === 'dragover');
    if (event.type === 'drop') attach(event.dataTransfer.files);
  };
  const start: Job = async (client) => {
    const { text, yes, agent, studio, files, nonce } = request;
    if (!text.trim()) throw new Error(words.noText);
    if (arriving.length > 0) throw new Error(words.notUploaded);
    const attachments = files.map(({ id }) => id);
    const body = { text, yes, agent: agent || undefined, studio: studio || undefined, attachments, from, quote };
    const { id } = await client.postOnce<Run>('/ask', body, nonce);
    draft.value = { ...blankRequest, agent };
    navigate(runLink(id));
  };
  const submit = (event: Event) => {
    event.preventDefault();
    if (!busy) void run(start);
  };

  return (
    <form class="stack" aria-label={words.ask} onSubmit={submit}>
      <div class="ask-box" data-drop={isDropTarget} onDragOver={drag} onDragLeave={drag} onDrop={drag}>
        <textarea
          ref={field}
          rows={3}
          aria-label={words.text}
          placeholder={from ? words.iterateHint : words.textHint}
          autofocus={autofocus}
          value={request.text}
          onKeyDown={submitOnControlEnter}
          onInput={(event) => {
            change({ text: event.currentTarget.value });
          }}
        />
        {request.files.length + arriving.length > 0 && (
          <ul class="row wrap" aria-label={words.attachments}>
            {request.files.map((file) => (
              <Attached
                key={file.name}
                file={file}
                remove={() => {
                  change({ files: request.files.filter((other) => other !== file) });
                }}
              />
            ))}
            {arriving.map(drawArriving)}
          </ul>
        )}
        <div class="row">
          <div class="ask-choices row wrap grow">
            <Button kind="ghost" icon={Paperclip} label={words.attachHelp} onClick={() => picker.current?.click()}>
              {words.attach}
            </Button>
            <Button
              kind="ghost"
              icon={SlidersHorizontal}
              pressed={showsOptions}
              onClick={() => {
                setShowsOptions(!showsOptions);
              }}
            >
              {words.options}
            </Button>
            {!showsOptions && [request.agent, request.studio].map((name) => name && <Badge>{name}</Badge>)}
            {!showsOptions && request.yes && <Badge tone="warning">{words.inAdvance}</Badge>}
          </div>
          <Button submit kind="primary" icon={ArrowUp} label="Ctrl+Enter" disabled={busy}>
            {from ? words.iterate : words.ask}
          </Button>
        </div>
        {showsOptions && <Options request={request} change={change} isIteration={!!from} />}
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ currentTarget }) => {
            attach(currentTarget.files);
            currentTarget.value = '';
          }}
        />
      </div>
      {error && <Notice tone="bad">{error}</Notice>}
    </form>
  );
}
