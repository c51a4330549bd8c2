// The real coding CLIs, pointed at a scripted model, with dummy keys and their other traffic off.
import assert from 'node:assert/strict';
import path from 'node:path';
import { startModel } from './mock-model.mjs';
import { Project, sourceRoot } from './project.mjs';

const installed = (name) => path.join(sourceRoot, 'tests/node_modules/.bin', name);
const taskIn = (prompt) => prompt.match(/^# Task ([^\s:]+)/m)?.[1];

/** Agent profiles. `program`, `args` and `env` also serve to start a CLI by hand. */
export function agentProfiles(model) {
  const codexSettings = [
    'model_provider="mock"',
    `model_providers.mock={name="mock",base_url="${model.url}/v1",env_key="MOCK_API_KEY",wire_api="responses"}`,
    'features.plugins=false',
    'analytics.enabled=false',
    'check_for_update_on_startup=false',
  ];
  return {
    codex: { program: installed('codex'), args: codexSettings.flatMap((setting) => ['-c', setting]), env: { MOCK_API_KEY: 'dummy' } },
    claude: {
      program: installed('claude'),
      args: [],
      env: { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: 'dummy', CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
    },
    gemini: {
      program: installed('gemini'),
      model: 'gemini-2.5-pro',
      env: { GOOGLE_GEMINI_BASE_URL: model.url, GEMINI_API_KEY: 'dummy', GEMINI_CLI_NO_RELAUNCH: 'true' },
    },
    opencode: {
      program: path.join(sourceRoot, `tests/node_modules/opencode-linux-${process.arch}/bin/opencode`),
      model: 'anthropic/claude-sonnet-4-5',
      env: {
        OPENCODE_CONFIG_CONTENT: JSON.stringify({
          enabled_providers: ['anthropic'], share: 'disabled', provider: { anthropic: { options: { baseURL: `${model.url}/v1`, apiKey: 'dummy' } } },
        }),
        ...Object.fromEntries(['AUTOUPDATE', 'MODELS_FETCH', 'DEFAULT_PLUGINS', 'LSP_DOWNLOAD'].map((name) => [`OPENCODE_DISABLE_${name}`, '1'])),
        npm_config_offline: 'true',
      },
    },
  };
}

/** Lets agentd launch them by their own names. `settings` go into the user config. */
export function useRealAgents(project, model, settings = {}) {
  project.configure({ agents: agentProfiles(model), ...settings });
  project.write({
    [path.join(project.home, '.gemini/settings.json')]: JSON.stringify({
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
    }),
  });
}

/** A project whose agents talk to a model that plays `script`. */
export async function projectWithAgents(t, script, files) {
  const project = new Project(t, { files });
  const model = await startModel(t, script);
  useRealAgents(project, model);
  return { project, model };
}

export const done = { text: 'Done.' };
export const report = (summary, more) => ({ mcp: 'record_result', args: { result: { status: 'completed', summary, ...more } } });

/** A run with one Worker for each agent, named after it, with a folder of that name. */
export const oneWorkerEach = (agents, settings) => ({
  task: 'Write notes',
  timeout: '4m',
  tasks: agents.map((agent) => ({ id: agent, agent, objective: 'Write a note', allowed_paths: [`${agent}/**`] })),
  ...settings,
});

/** For `startModel`: `script` is given the task's id and the prompt. */
export const scriptEach = (script) => (prompt) => script(taskIn(prompt), prompt);

/** An attempt's steps, as "kind: title", with "!" after the kind if it failed. */
export async function stepsOf(project, run, task, attempt = 1) {
  const { items } = (await project.api('GET', `/runs/${run.id}/tasks/${task}/activity?attempt=${attempt}`)).body;
  return items.map(({ kind, failed, title }) => `${kind}${failed ? '!' : ''}: ${title}`);
}

/** For `startModel`: a script for each task id. It may be a function of the prompt, to tell attempts apart. */
export function byTask(scripts) {
  return (prompt) => {
    const script = scripts[taskIn(prompt)];
    assert.ok(script, `no script for this prompt: ${prompt}`);
    return typeof script === 'function' ? script(prompt) : script;
  };
}

/** Follows a run to its end without blocking, since the model is served by this process. */
export async function runWithAgents(project, definition) {
  const { status, stdout, stderr } = await project.start(['run', project.runFile(definition), '--json']).done;
  assert.ok(stdout, stderr);
  return { status, stderr, run: JSON.parse(stdout) };
}
