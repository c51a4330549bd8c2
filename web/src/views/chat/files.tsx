// The pane beside a conversation: its folder's files, as they are or at a snapshot, and the snapshots.
import { File, FolderOpen, History, X } from 'lucide-preact';

import type { Conversation, FileContent, FileEntry, Snapshot } from '../../api/agent-types';
import { path } from '../../api/client';
import type { Task } from '../../api/types';
import { eventsOf, useFresh } from '../../state/live';
import { route, setQuery } from '../../state/route';
import { words } from '../../strings/chat';
import { common } from '../../strings/common';
import { words as fileWords } from '../../strings/files';
import { formatBytes } from '../../strings/format';
import { Empty, Missing, Notice, Time } from '../../ui/blocks';
import { Button, CopyButton } from '../../ui/button';
import { ChangeIcon } from '../../ui/change-icon';
import { confirmation } from '../../ui/dialog';
import { Segments } from '../../ui/fields';
import { FileList } from '../../ui/file-list';
import { FileView } from '../../ui/file-view';
import { isOpenTurn } from './thread';

const changesShown = 8;

const changesFiles = (id: string) => eventsOf(id, 'tool.called', 'task.updated', 'workspace.');

export const showPane = (pane?: string, snapshot?: string, file?: string) => {
  setQuery({ pane, snapshot, file });
};

interface Place {
  chat: Conversation;
  snapshot: string | undefined;
}

function Viewer({ chat: { id }, snapshot, file }: Place & { file: string }) {
  const live = useFresh(
    (client) => client.get<FileContent>(path`/conversations/${id}/file`, { path: file, snapshot }),
    changesFiles(id),
  );
  const content = live.value;
  const back = () => {
    showPane('files', snapshot);
  };
  return (
    <FileView file={file} text={content?.binary ? undefined : content?.text} onBack={back}>
      {(text) => {
        if (!content) return <Missing live={live} />;
        if (content.binary) return <Empty icon={File} title={fileWords.binary} help={formatBytes(content.size)} />;
        return (
          <>
            {content.truncated && <Notice tone="warning">{words.truncated(formatBytes(content.size))}</Notice>}
            {text}
          </>
        );
      }}
    </FileView>
  );
}

function Tree({ chat: { id, workspace }, snapshot }: Place) {
  const live = useFresh(
    (client) => client.all<FileEntry>(path`/conversations/${id}/files`, { snapshot }),
    changesFiles(id),
  );
  if (!live.value) return <Missing live={live} />;
  return (
    <>
      {live.value.length === 0 ? (
        <Empty icon={FolderOpen} title={words.noFiles} help={words.noFilesHelp} />
      ) : (
        <FileList
          label={words.files}
          files={live.value}
          onChoose={(file) => {
            showPane('files', snapshot, file);
          }}
        />
      )}
      <div class="pane-folder row">
        <span class="mono muted one-line grow" title={workspace}>
          {workspace}
        </span>
        <CopyButton text={workspace} />
      </div>
    </>
  );
}

interface CardProps {
  chatId: string;
  snapshot: Snapshot;
  label: string;
  isBusy: boolean;
}

function SnapshotCard({ chatId, snapshot, label, isBusy }: CardProps) {
  const { id, changed, changes } = snapshot;
  const restore = confirmation(words.restore, label, words.restoreHelp, async (client) => {
    await client.post(path`/conversations/${chatId}/restore`, { snapshot: id });
    return words.restored;
  });
  return (
    <li class="snapshot card" data-snapshot={id}>
      <h2 class="two-lines">{label}</h2>
      <p class="facts">
        <span>{id}</span>
        {snapshot.turn && <span>{words.turn(snapshot.turn.slice(1))}</span>}
        <Time timestamp={snapshot.created_at} />
      </p>
      <div>
        {changes.slice(0, changesShown).map(({ path: file, kind }) => {
          const row = (
            <>
              <ChangeIcon kind={kind} />
              <span class="one-line">{file}</span>
            </>
          );
          return kind === 'deleted' ? (
            <p class="tree-row muted">{row}</p>
          ) : (
            <button
              type="button"
              class="tree-row"
              onClick={() => {
                showPane('files', id, file);
              }}
            >
              {row}
            </button>
          );
        })}
        {changed > changesShown && <p class="tree-row muted">{words.moreFiles(changed - changesShown)}</p>}
      </div>
      <div class="row">
        <Button
          onClick={() => {
            showPane('files', id);
          }}
        >
          {words.browse}
        </Button>
        <Button icon={History} disabled={isBusy} onClick={restore}>
          {words.restore}
        </Button>
      </div>
    </li>
  );
}

function Snapshots({ id, turns }: { id: string; turns: Task[] }) {
  const isBusy = turns.some(isOpenTurn);
  const labelOf = ({ turn, label }: Snapshot) => turns.find((task) => task.id === turn)?.title ?? label;
  const live = useFresh(
    (client) => client.all<Snapshot>(path`/conversations/${id}/snapshots`),
    eventsOf(id, 'task.updated', 'workspace.'),
  );
  if (!live.value) return <Missing live={live} />;
  if (live.value.length === 0) return <Empty icon={History} title={words.noSnapshots} help={words.noSnapshotsHelp} />;
  return (
    <>
      {isBusy && <Notice tone="neutral">{words.restoreLater}</Notice>}
      <ol class="snapshots stack">
        {live.value.map((snapshot) => (
          <SnapshotCard key={snapshot.id} chatId={id} snapshot={snapshot} label={labelOf(snapshot)} isBusy={isBusy} />
        ))}
      </ol>
    </>
  );
}

export function FilesPane({ chat, turns }: { chat: Conversation; turns: Task[] }) {
  const { pane, snapshot, file } = route.value.query;
  const panes = (['files', 'snapshots'] as const).map((value) => ({ value, label: words[value] }));
  const place = { chat, snapshot };
  return (
    <aside class="chat-pane" aria-label={words.workspace}>
      <div class="pane-bar row">
        <Segments
          label={words.workspace}
          options={panes}
          value={pane === 'snapshots' ? pane : 'files'}
          onChange={showPane}
        />
        <span class="grow" />
        <Button
          kind="ghost"
          icon={X}
          label={common.close}
          onClick={() => {
            showPane();
          }}
        />
      </div>
      {snapshot && (
        <Notice tone="active">
          {words.atSnapshot}{' '}
          <button
            type="button"
            class="link"
            onClick={() => {
              showPane('files');
            }}
          >
            {words.showPresent}
          </button>
        </Notice>
      )}
      {pane === 'snapshots' ? (
        <Snapshots id={chat.id} turns={turns} />
      ) : file ? (
        <Viewer key={`${snapshot ?? ''}/${file}`} {...place} file={file} />
      ) : (
        <Tree key={snapshot} {...place} />
      )}
    </aside>
  );
}
