import { Plus, Trash } from 'lucide-preact';
import { useState } from 'preact/hooks';

import type { FileEntry, KnowledgeFile } from '../../api/agent-types';
import { type Client, path } from '../../api/client';
import { useFresh } from '../../state/live';
import { words } from '../../strings/agents';
import { common } from '../../strings/common';
import { formatBytes } from '../../strings/format';
import { Notice, Section } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { confirmation, FormDialog, openDialog } from '../../ui/dialog';
import { Entry } from '../../ui/entries';
import { FileField } from '../../ui/fields';
import { Prose } from '../../ui/prose';
import { textOf } from './uploads';

function Upload({ route, present }: { route: string; present: FileEntry[] }) {
  const [files, setFiles] = useState<File[]>([]);
  const replaced = files.map(({ name }) => name).filter((name) => present.some((file) => file.path === name));
  const upload = async (client: Client) => {
    const bodies = await Promise.all(files.map(async (file) => ({ path: file.name, text: await textOf(file) })));
    for (const body of bodies) await client.put(route, body);
  };
  return (
    <FormDialog title={words.addFiles} submit={common.save} onSubmit={upload}>
      <FileField label={words.textFiles} multiple onChange={setFiles} />
      {replaced.length > 0 && <Notice tone="warning">{words.replaces(replaced.join(', '))}</Notice>}
    </FormDialog>
  );
}

export function Knowledge({ agent, folder }: { agent: string; folder: string }) {
  const route = path`/agents/${agent}/knowledge`;
  const { value: files = [], error } = useFresh((client) => client.items<KnowledgeFile>(route));
  const remove = (file: string) =>
    confirmation(common.remove, file, words.removeFileHelp, (client) => client.delete(route, { path: file }));
  return (
    <Section
      title={words.knowledge}
      aside={
        <Button
          kind="ghost"
          icon={Plus}
          onClick={() => {
            openDialog(<Upload route={route} present={files} />);
          }}
        >
          {words.addFiles}
        </Button>
      }
    >
      <p class="muted">
        <Prose text={words.knowledgeHelp(`${folder}/knowledge`)} />
      </p>
      {error && <Notice tone="bad">{error.message}</Notice>}
      <ul class="card entries">
        {files.map(({ path: file, size, problem }) => (
          <Entry
            key={file}
            id={file}
            title={file}
            actions={
              <>
                <span class="small muted">{formatBytes(size)}</span>
                <Button kind="ghost" icon={Trash} label={common.remove} onClick={remove(file)} />
              </>
            }
          >
            {problem && <p class="small tone-warning">{problem}</p>}
          </Entry>
        ))}
      </ul>
    </Section>
  );
}
