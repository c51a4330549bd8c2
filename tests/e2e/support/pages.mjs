// The manual's pages as a reader uses them: their links are followed, and their commands are run on a terminal.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { binary, sourceRoot } from './project.mjs';

const fence = /^ *```(\w*)\n(.*?)^ *```$/gms;

export const readPage = (name) => fs.readFileSync(path.join(sourceRoot, name), 'utf8');

/** Every page's text, by its path in the source tree. */
export function allPages() {
  const below = (folder) => fs.readdirSync(path.join(sourceRoot, folder), { recursive: true }).map((name) => `${folder}/${name}`);
  const names = ['README.md', ...below('docs'), ...below('examples')].filter((name) => name.endsWith('.md'));
  return Object.fromEntries(names.map((name) => [name, readPage(name)]));
}

/** The anchors that GitHub gives to headings. */
function anchorsIn(text) {
  const anchors = [];
  for (const [, heading] of text.replace(fence, '').matchAll(/^#+ (.*)$/gm)) {
    const slug = heading.toLowerCase().replace(/\]\(.*?\)/g, '').replace(/[^\p{L}\p{N} _-]/gu, '').replaceAll(' ', '-');
    let anchor = slug;
    for (let repeat = 1; anchors.includes(anchor); repeat++) anchor = `${slug}-${repeat}`;
    anchors.push(anchor);
  }
  return anchors;
}

/** A page's relative links, each with the `file` that it leads to in the source tree. */
export function linksIn(name, text) {
  const prose = text.replace(fence, '').replace(/`[^`\n]*`/g, '');
  return [...prose.matchAll(/\]\((?![a-z]+:)([^)\s]+)\)/g)].map(([, link]) => {
    const [target, anchor] = link.split('#');
    return { link, anchor, file: target ? path.join(path.dirname(name), target) : name };
  });
}

export function brokenLinks(pages) {
  const resolves = ({ file, anchor }) =>
    !file.startsWith('..') && fs.existsSync(path.join(sourceRoot, file)) && (!anchor || anchorsIn(pages[file] ?? readPage(file)).includes(anchor));
  return Object.entries(pages).flatMap(([name, text]) => linksIn(name, text).filter((link) => !resolves(link)).map(({ link }) => `${name}: ${link}`));
}

/** Each `sh` block, with the lines of the `text` blocks that follow it. */
function stepsIn(text) {
  const steps = [];
  for (const [, language, body] of text.matchAll(fence)) {
    if (language === 'sh') steps.push({ commands: body, stated: [] });
    if (language === 'text') steps.at(-1)?.stated.push(...body.trimEnd().split('\n'));
  }
  return steps;
}

/** Runs a page's commands in one bash, and types `y` when a plan is shown. Gives what each block wrote. */
export async function runPage(project, text, folder = project.base) {
  const script = path.join(project.base, 'page.sh');
  const blocks = stepsIn(text).map(({ commands }) => `${commands}echo "[end of block]"\n`);
  project.write({
    [script]: `set -o pipefail\ntrap 'echo "[exit $?]"' ERR\n${blocks.join('')}agentd stop\n`,
    [path.join(project.home, '.gitconfig')]: '[user]\nname = Test\nemail = test@localhost\n[core]\npager = cat\n',
    [path.join(project.base, 'bin/agentd')]: `#!/bin/sh\nexec '${binary}' "$@"\n`,
  });
  fs.chmodSync(path.join(project.base, 'bin/agentd'), 0o755);
  const env = { ...project.env, PATH: `${project.base}/bin:${project.env.PATH}`, TMPDIR: project.base, TERM: 'dumb' };
  const child = spawn('script', ['--quiet', '--command', `bash '${script}'`, '/dev/null'], { cwd: folder, env, timeout: 300_000 });
  let screen = '';
  child.stdout.setEncoding('utf8').on('data', (more) => {
    screen += more;
    if (/\[e\]dit.*: $/.test(screen)) child.stdin.write('y\n');
  });
  await once(child, 'close');
  return stripVTControlCharacters(screen).replaceAll('\r', '').split('[end of block]\n').slice(0, -1);
}

/** Where a page says one thing and its commands did another. In a stated line, `...` stands for anything. */
export function untrueStatements(text, outputs) {
  return stepsIn(text).flatMap(({ commands, stated }, index) => {
    const output = outputs[index];
    if (output === undefined) return [`never ended: ${commands}`];
    const problems = [];
    const codes = (source, pattern) => [...source.matchAll(pattern)].map((match) => match[1]).join(' ') || '0';
    const [said, seen] = [codes(commands, /# exits with (\d+)/g), codes(output, /\[exit (\d+)\]/g)];
    if (said !== seen) problems.push(`exits with ${seen}, not ${said}`);
    let lines = output.split('\n').map((line) => line.trim());
    for (const line of stated) {
      const parts = line.split('...').map((part) => part.trim().replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
      const at = lines.findIndex((candidate) => new RegExp(`^${parts.join('.*')}$`).test(candidate));
      if (at < 0) problems.push(`not printed: ${line}`);
      lines = lines.slice(at + 1);
    }
    return problems;
  });
}
