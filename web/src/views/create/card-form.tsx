import type { Agent, Role } from '../../api/types';
import { words as askWords } from '../../strings/ask';
import { common } from '../../strings/common';
import { words } from '../../strings/create';
import type { KeyPath } from './draft';
import { DraftChoice, DraftList, DraftText, type Form, More } from './draft-fields';
import { type Ground, ScopePreview } from './scope-preview';

export function agentOptions(agents: Agent[], usual: string) {
  return [
    { value: '', label: usual },
    ...agents.map(({ name, installed }) => ({ value: name, label: installed ? name : words.notInstalled(name) })),
    { value: 'none', label: words.outsideAgent },
  ];
}

const laterKeys = ['dependencies', 'verify', 'blocked_paths', 'command'];

interface Props {
  form: Form;
  at: KeyPath;
  agents: Agent[];
  ground: Ground | undefined;
  /** A plan's card has a title, and may name a member of its studio. */
  isPlan?: boolean;
}

export function CardForm({ form, at, agents, ground, isPlan }: Props) {
  const key = (name: string) => ({ form, path: [...at, name] });
  const texts = (name: string) => form.draft.texts([...at, name]);
  const roles = (['Worker', 'Explorer', 'Reviewer', 'Verifier'] satisfies Role[]).map((role) => ({
    value: role,
    label: common.role[role],
  }));
  return (
    <>
      <div class="field-row">
        <DraftText {...key('id')} label={words.id} placeholder="api" mono />
        <DraftChoice {...key('role')} label={words.role} options={roles} unset="Worker" />
        <DraftChoice {...key('agent')} label={words.agent} options={agentOptions(agents, words.runsAgent)} />
      </div>
      {isPlan && (
        <div class="field-row wide">
          <DraftText {...key('title')} label={askWords.cardTitle} />
          <DraftText {...key('member')} label={askWords.member} optional />
        </div>
      )}
      <DraftText {...key('objective')} label={words.objective} placeholder={words.objectiveHint} rows={2} />
      <DraftList
        {...key('allowed_paths')}
        label={words.allowedPaths}
        help={words.allowedPathsHelp}
        placeholder="src/api/**"
      />
      {ground && texts('allowed_paths').length > 0 && (
        <ScopePreview
          allowed={texts('allowed_paths')}
          blocked={[...texts('blocked_paths'), ...texts('forbidden_paths')]}
          ground={ground}
        />
      )}
      <More summary={words.moreOfCard} open={!!isPlan || laterKeys.some((name) => texts(name).length > 0)}>
        <DraftList {...key('dependencies')} label={words.dependencies} help={words.dependenciesHelp} />
        <DraftList {...key('verify')} label={words.checks} help={words.cardChecksHelp} />
        <DraftList {...key('blocked_paths')} label={words.blockedPaths} help={words.blockedPathsHelp} />
        <DraftText {...key('command')} label={words.command} help={words.commandHelp} rows={2} mono />
      </More>
    </>
  );
}
