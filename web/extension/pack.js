// Builds the extension as a .vsix, which is a zip with two XML files that describe it. Usage: node pack.js FILE
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';

import { build } from 'esbuild';
import { zipSync } from 'fflate';

import { bundle } from '../bundle.js';

const here = fileURLToPath(new URL('.', import.meta.url));
const read = (name) => fs.readFileSync(path.join(here, name));

async function script(name, options) {
  const common = { absWorkingDir: here, bundle: true, write: false, target: 'es2022', logLevel: 'warning' };
  const { outputFiles } = await build({ ...common, entryPoints: [`src/${name}.ts`], ...options });
  return outputFiles[0].contents;
}

const xml = (root) => Buffer.from(`<?xml version="1.0" encoding="utf-8"?>\n${root}\n`);

function describe({ name, publisher, version, displayName, description, engines, extensionKind, icon }) {
  return xml(`<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
  <Metadata>
    <Identity Language="en-US" Id="${name}" Version="${version}" Publisher="${publisher}"/>
    <DisplayName>${displayName}</DisplayName>
    <Description>${description}</Description>
    <Properties>
      <Property Id="Microsoft.VisualStudio.Code.Engine" Value="${engines.vscode}"/>
      <Property Id="Microsoft.VisualStudio.Code.ExtensionKind" Value="${extensionKind}"/>
    </Properties>
    <License>extension/LICENSE.txt</License>
    <Icon>extension/${icon}</Icon>
  </Metadata>
  <Installation><InstallationTarget Id="Microsoft.VisualStudio.Code"/></Installation>
  <Dependencies/>
  <Assets>
    <Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json" Addressable="true"/>
    <Asset Type="Microsoft.VisualStudio.Services.Content.Details" Path="extension/README.md" Addressable="true"/>
  </Assets>
</PackageManifest>`);
}

function contentTypes(names) {
  const extensions = new Set([...names, 'extension.vsixmanifest'].map((name) => path.extname(name)));
  const types = [...extensions].map((ending) => `<Default Extension="${ending}" ContentType="application/octet-stream"/>`);
  return xml(`<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">${types.join('')}</Types>`);
}

const [output] = process.argv.slice(2);
if (!output) {
  console.error('Usage: node web/extension/pack.js FILE.vsix');
  process.exit(2);
}

const [, version] = /project\(agentd\s+VERSION (\S+)/.exec(read('../../CMakeLists.txt').toString());
const manifest = { ...JSON.parse(read('manifest.json')), version };
const files = new Map([
  ['package.json', Buffer.from(JSON.stringify(manifest, null, 2))],
  ['README.md', read('README.md')],
  ['LICENSE.txt', read('../../LICENSE')],
  ['extension.js', await script('extension', { platform: 'node', format: 'cjs', external: ['vscode'] })],
  ['media/bridge.js', await script('bridge', { format: 'iife' })],
  ...fs.readdirSync(path.join(here, 'media')).map((name) => [`media/${name}`, read(`media/${name}`)]),
]);
for (const [name, { headers, body }] of await bundle()) {
  files.set(`panel/${name}`, headers['content-encoding'] ? gunzipSync(body) : body);
}

const entries = {
  'extension.vsixmanifest': describe(manifest),
  '[Content_Types].xml': contentTypes(files.keys()),
  ...Object.fromEntries([...files].map(([name, content]) => [`extension/${name}`, content])),
};
fs.writeFileSync(output, zipSync(entries));
