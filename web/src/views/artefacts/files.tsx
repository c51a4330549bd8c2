import { AppWindow, Download, File } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

import type { Artefact, Artefacts } from '../../api/artefact-types';
import type { Client } from '../../api/client';
import { act } from '../../state/action';
import { useCommands } from '../../state/commands';
import { never, useLive } from '../../state/live';
import { route, setQuery } from '../../state/route';
import { words } from '../../strings/artefacts';
import { words as fileWords } from '../../strings/files';
import { formatBytes } from '../../strings/format';
import { Empty, Missing, Notice } from '../../ui/blocks';
import { Button, CommandButton } from '../../ui/button';
import { saveFile } from '../../ui/download';
import { FileList } from '../../ui/file-list';
import { FileView } from '../../ui/file-view';
import { Askable } from '../ask/askable';
import { Threads } from '../ask/threads';
import { type Place, routeOf } from './place';

const largestText = 4 * 2 ** 20;
const largestImage = 20 * 2 ** 20;

const imageTypes = new Map([
  ...['png', 'jpeg', 'gif', 'webp', 'avif', 'bmp'].map((kind) => [kind, `image/${kind}`] as const),
  ['jpg', 'image/jpeg'],
  ['svg', 'image/svg+xml'],
]);

/** Not a blob's address: an SVG that is opened from one runs its scripts with the panel's origin. */
function dataAddress(content: Blob, type: string) {
  return new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => {
      resolve(reader.result as string);
    };
    reader.onerror = reject;
    reader.readAsDataURL(new Blob([content], { type }));
  });
}

const fetchBytes = (client: Client, place: Place, path: string) =>
  client.blob(routeOf(place, 'artefacts/file'), { ...place.source, path });

/** With neither, `why` says why it is not shown. */
interface Content {
  text?: string;
  image?: string;
  why?: 'binary' | 'large';
}

async function fetchContent(client: Client, place: Place, tree: string, { path, size, link }: Artefact) {
  const type = link ? undefined : imageTypes.get(path.slice(path.lastIndexOf('.') + 1).toLowerCase());
  if (size > (type ? largestImage : largestText)) return { why: 'large' } as const;
  if (type) return { image: await dataAddress(await fetchBytes(client, place, path), type) };
  const { binary, text } = await client.get<{ binary: boolean; text: string }>(routeOf(place, 'file'), { path, tree });
  return binary ? ({ why: 'binary' } as const) : { text };
}

function Viewer({ place, tree, file }: { place: Place; tree: string; file: Artefact }) {
  const { path, size } = file;
  const live = useLive<Content>((client) => fetchContent(client, place, tree, file), never, [tree]);
  const [brokenImage, setBrokenImage] = useState<string>();
  const download = {
    label: words.download,
    icon: Download,
    keys: 'd',
    run: () => {
      act(async (client) => {
        saveFile(path.slice(path.lastIndexOf('/') + 1), await fetchBytes(client, place, path));
      });
    },
  };
  const preview = /\.html?$/i.test(path) && {
    label: words.showPage,
    icon: AppWindow,
    run: () => {
      setQuery({ pane: 'preview', page: path });
    },
  };
  useCommands([download, preview]);
  const { text, image, why } = live.value ?? {};
  const source = { file: path, task: place.source.task };
  const notShown = (title: string) => (
    <Empty icon={File} title={title} help={formatBytes(size)}>
      <CommandButton command={download} />
    </Empty>
  );
  const draw = (content: ComponentChildren) => {
    if (!live.value) return <Missing live={live} />;
    if (why) return notShown(why === 'large' ? words.tooLarge : fileWords.binary);
    if (image && image === brokenImage) return notShown(words.brokenImage);
    const onError = () => {
      setBrokenImage(image);
    };
    if (image) return <img class="artefact-image" src={image} alt={path} onError={onError} />;
    return (
      <>
        {file.link && <Notice tone="neutral">{words.isLink}</Notice>}
        <Askable run={place.run} source={source}>
          {content}
        </Askable>
        <Threads run={place.run} source={source} />
      </>
    );
  };
  const actions = (
    <>
      <CommandButton command={preview} />
      <Button kind="ghost" icon={Download} label={download.label} onClick={download.run} />
    </>
  );
  const back = () => {
    setQuery({ file: undefined });
  };
  return (
    <FileView file={path} text={text} actions={actions} onBack={back}>
      {draw}
    </FileView>
  );
}

export function Files({ place, listing: { items, tree } }: { place: Place; listing: Artefacts }) {
  const chosen = route.value.query.file;
  const file =
    chosen === undefined
      ? (items.find(({ path }) => /^[^/]+\.md$/i.test(path)) ?? items[0])
      : items.find(({ path }) => path === chosen);
  const choose = (path: string | undefined) => {
    if (path) setQuery({ file: path });
  };
  const move = (step: number) => () => {
    choose(items[file ? items.indexOf(file) + step : 0]?.path);
  };
  useCommands([
    { label: words.nextFile, keys: 'j', keysOnly: true, run: move(1) },
    { label: words.previousFile, keys: 'k', keysOnly: true, run: move(-1) },
  ]);
  return (
    <div class="artefact-files" data-chosen={!!chosen && !!file}>
      <FileList label={words.panes.files} files={items} current={file?.path} onChoose={choose} />
      <div class="fill">
        {file ? (
          <Viewer key={file.path} place={place} tree={tree} file={file} />
        ) : (
          <Empty icon={File} title={words.noSuchFile} help={chosen} />
        )}
      </div>
    </div>
  );
}
