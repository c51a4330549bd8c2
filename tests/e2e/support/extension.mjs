// The editor extension: its package, and those of its modules that need no editor.
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import path from 'node:path';

import { calling } from './coordination.mjs';
import { sourceRoot } from './project.mjs';
import { reporting } from './runs.mjs';

const folder = path.join(sourceRoot, 'web/extension');
export const requireForWeb = createRequire(`${folder}/`);

export function packExtension(into) {
  const file = path.join(into, 'agentd.vsix');
  execFileSync(process.execPath, [path.join(folder, 'pack.js'), file]);
  return file;
}

/** The exports of some of web/extension/src. `vscode` stands for the editor's module. */
export function loadModules(names, vscode) {
  const { outputFiles } = requireForWeb('esbuild').buildSync({
    stdin: { contents: names.map((name) => `export * from './${name}';`).join(''), resolveDir: path.join(folder, 'src') },
    bundle: true,
    platform: 'node',
    external: ['vscode'],
    write: false,
  });
  const module = { exports: {} };
  new Function('module', 'require', outputFiles[0].text)(module, (name) => (name === 'vscode' ? vscode : requireForWeb(name)));
  return module.exports;
}

export const cart = { 'src/cart.js': 'export function total(items) {\n  return items.reduce((sum, item) => sum + item.price, 0);\n}\n' };

export const rounding = {
  severity: 'P2',
  title: 'The discounted total is not rounded to cents',
  file: 'src/cart.js',
  line: 5,
  recommendation: 'Round once, after the discount.',
};

/** Adds lines 4 and 5 to the cart, and has them reviewed. */
export const discountRun = (findings = [rounding]) => ({
  task: 'Add a discount',
  verify: ['node --check --input-type=module < src/cart.js'],
  tasks: [
    { id: 'discount', allowed_paths: ['src/**'], command: "printf '\\nexport const discounted = (items) => total(items) * 0.9;\\n' >> src/cart.js; echo Wrote the discount" },
    { id: 'review', role: 'Reviewer', dependencies: ['discount'], command: reporting({ findings }) },
  ],
});

/** A Worker that asks for docs/** before it writes there. */
export const askingWorker = (id, reason) => ({
  id,
  allowed_paths: [`${id}/**`],
  command: `if [ $AGENTD_ATTEMPT = 1 ]; then ${calling('request_scope', { paths: ['docs/**'], reason })}; ${reporting({ status: 'blocked', summary: 'Needs docs' })}
    else mkdir -p docs; echo ${id} > docs/${id}.md; fi`,
});
