// Bundles src/ into the files that the daemon serves, each with its HTTP headers.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';

import { build } from 'esbuild';

const web = fileURLToPath(new URL('.', import.meta.url));

const policy = [
  "default-src 'none'",
  ...['script', 'style', 'font', 'manifest', 'connect'].map((kind) => `${kind}-src 'self'`),
  "img-src 'self' data:",
  'frame-src http://*.localhost:*', // Previews, each on an origin of its own.
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

const kinds = {
  '.html': { type: 'text/html; charset=utf-8' },
  '.js': { type: 'text/javascript; charset=utf-8', compressed: true },
  '.css': { type: 'text/css; charset=utf-8', compressed: true },
  '.svg': { type: 'image/svg+xml' },
  '.png': { type: 'image/png' },
  '.woff2': { type: 'font/woff2' },
  '.webmanifest': { type: 'application/manifest+json' },
  '.txt': { type: 'text/plain; charset=utf-8' },
};

function served(name, content) {
  const { type, compressed } = kinds[path.extname(name)];
  const headers = { 'content-type': type, 'content-security-policy': policy, 'referrer-policy': 'no-referrer' };
  if (!compressed) return { headers, body: Buffer.from(content) };
  return { headers: { ...headers, 'content-encoding': 'gzip' }, body: gzipSync(content, { level: 9 }) };
}

/** The notices of the packages that went into the bundle, which their licences ask to go with it. */
function licences({ inputs }) {
  const folders = new Set(
    Object.keys(inputs).flatMap((name) => name.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []),
  );
  const notice = (folder) => {
    const names = fs.readdirSync(path.resolve(web, folder)).filter((name) => /^licen[cs]e/i.test(name));
    const texts = names.map((name) => fs.readFileSync(path.resolve(web, folder, name), 'utf8'));
    return `== ${folder.split('node_modules/').at(-1)}\n\n${texts.join('\n')}`;
  };
  return [...folders].sort().map(notice).join('\n');
}

/** A map from each file's name to its `headers` and `body`. */
export async function bundle({ minify = true } = {}) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: web,
    entryPoints: ['src/app.tsx'],
    outdir: 'out',
    write: false,
    metafile: true,
    bundle: true,
    splitting: true,
    format: 'esm',
    target: 'es2022',
    charset: 'utf8',
    loader: { '.woff2': 'file' },
    logLevel: 'warning',
    minify,
  });
  const files = new Map();
  for (const file of outputFiles) {
    const name = path.basename(file.path);
    // app.css holds the styles of the lazily loaded chunks too.
    if (name === 'app.css' || !name.endsWith('.css')) files.set(name, served(name, file.contents));
  }
  for (const name of fs.readdirSync(path.join(web, 'public'))) {
    files.set(name, served(name, fs.readFileSync(path.join(web, 'public', name))));
  }
  return files.set('licences.txt', served('licences.txt', licences(metafile)));
}
