import { File as Sheet, FileImage, FileSpreadsheet, FileText, X } from 'lucide-preact';
import { useLayoutEffect } from 'preact/hooks';

import { type Client, path } from '../../api/client';
import type { Attachment, Upload } from '../../api/request-types';
import { type Job, useAction } from '../../state/action';
import { never, useLive } from '../../state/live';
import { words } from '../../strings/ask';
import { formatBytes } from '../../strings/format';
import { Notice } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { downloading } from '../../ui/download';
import { Icon, StatusIcon } from '../../ui/status';
import type { RunProps } from '../registry';

const largestBytes = 50 * 1024 * 1024;
const icons = {
  text: FileText,
  pdf: FileText,
  csv: FileSpreadsheet,
  xlsx: FileSpreadsheet,
  image: FileImage,
  other: Sheet,
};

/** A browser reports a folder, or an early refusal, as it does a daemon that is away. So both are looked for first. */
export async function upload(client: Client, file: File) {
  if (file.size > largestBytes) throw new Error(words.tooLarge(file.name));
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new Error(words.unreadable(file.name));
  }
  return client.upload<Upload>('/attachments', file, { name: file.name });
}

function Label({ file }: { file: Attachment }) {
  return (
    <>
      <Icon of={icons[file.kind]} tone="neutral" />
      <span class="one-line">{file.name}</span>
      <span class="attachment-size small muted">{formatBytes(file.size)}</span>
    </>
  );
}

export function Attached({ file, remove }: { file: Attachment; remove: () => void }) {
  return (
    <li class="attachment row">
      <Label file={file} />
      <Button kind="ghost" icon={X} label={words.detach(file.name)} onClick={remove} />
    </li>
  );
}

/** Runs `send` as it appears. If that fails, it stays and says why. */
export function Uploading({ name, send, remove }: { name: string; send: Job; remove: () => void }) {
  const { error, run } = useAction();
  useLayoutEffect(() => void run(send), []);
  if (error) {
    return (
      <li class="attachment-failure row">
        <Notice tone="bad">{error.includes(name) ? error : `${name}: ${error}`}</Notice>
        <Button kind="ghost" icon={X} label={words.detach(name)} onClick={remove} />
      </li>
    );
  }
  return (
    <li class="attachment row" aria-busy="true">
      <StatusIcon status="running" />
      <span class="one-line">{name}</span>
      <span class="attachment-size small muted">{words.uploading}</span>
    </li>
  );
}

export function RunAttachments({ run }: RunProps) {
  const route = path`/runs/${run.id}/attachments`;
  const { value: files, error } = useLive((client) => client.items<Attachment>(route), never, [route]);
  const download = (name: string) => downloading(name, route + path`/${name}`);
  if (error) return <Notice tone="bad">{error.message}</Notice>;
  return (
    <div class="row wrap" role="group" aria-label={words.attachments}>
      {files?.map((file) => (
        <button type="button" class="attachment row" title={words.download(file.name)} onClick={download(file.name)}>
          <Label file={file} />
        </button>
      ))}
    </div>
  );
}
