import { createRequire } from 'node:module';
import path from 'node:path';
import { sourceRoot } from './project.mjs';

/** The exports of some of web/src/views, for those that need no browser. */
export function importViews(...names) {
  const { outputFiles } = createRequire(path.join(sourceRoot, 'web/'))('esbuild').buildSync({
    stdin: { contents: names.map((name) => `export * from './${name}';`).join(''), resolveDir: path.join(sourceRoot, 'web/src/views') },
    bundle: true,
    format: 'esm',
    write: false,
  });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}
