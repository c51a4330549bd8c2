// All that a plan would do. No command or scope is folded or cut short, since approving it lets all of this run.
import type { ComponentChildren } from 'preact';

import { type AnyProposal, isResearch, type Proposal, type ProposedCard } from '../../api/request-types';
import { words } from '../../strings/ask';
import { common } from '../../strings/common';
import { words as createWords } from '../../strings/create';
import { words as taskWords } from '../../strings/task';
import { Properties } from '../../ui/blocks';
import { revealLines } from '../../ui/revealed';
import { Icon } from '../../ui/status';
import { Output } from '../../ui/terminal-text';
import { ResearchPlanDetails } from '../research/plan';
import { agentOf, roleIcons, titleOf } from '../task-facts';
import { PlanGraph, withoutReviews } from './plan-graph';

const keysWithViews = ['tasks', 'reason', 'workspace', 'verify', 'setup'];

const isBlank = (value: unknown) =>
  value == null || value === '' || (typeof value === 'object' && Object.keys(value).length === 0);
const nameOf = (key: string) => (Object.hasOwn(words.planKeys, key) ? words.planKeys[key] : undefined) ?? key;

function codes(texts: string[]) {
  return (
    texts.length > 0 && (
      <span class="row wrap">
        {texts.map((text) => (
          <code>{revealLines(text)}</code>
        ))}
      </span>
    )
  );
}

const prose = (text: string) => text && <p>{revealLines(text)}</p>;

/** A model may write the keys in any order. */
function inReadingOrder(map: object) {
  const known = Object.keys(words.planKeys);
  const rank = (key: string) => (key === 'name' ? -1 : known.includes(key) ? known.indexOf(key) : known.length);
  return Object.entries(map).sort(([left], [right]) => rank(left) - rank(right));
}

function drawValue(value: unknown): ComponentChildren {
  if (isBlank(value)) return null;
  if (Array.isArray(value)) return <div class="plan-items">{value.map(drawValue)}</div>;
  if (typeof value !== 'object') return prose(typeof value === 'string' ? value : JSON.stringify(value));
  return <Properties items={inReadingOrder(value as object).map(([key, inner]) => [nameOf(key), drawValue(inner)])} />;
}

function CardDetails({ card, review }: { card: ProposedCard; review: ProposedCard | undefined }) {
  const isLeader = card.role === 'Leader';
  return (
    <li class="proposed-card" data-card={card.id} tabIndex={-1}>
      <Icon of={roleIcons[card.role]} tone="neutral" />
      <div class="row wrap">
        <h3>{titleOf(card) || card.id}</h3>
        <span class="facts">
          <span>{card.id}</span>
          <span>{common.role[card.role]}</span>
          {card.member && !isLeader && <span>{card.member}</span>}
          {!card.command && <span>{agentOf(card)}</span>}
        </span>
      </div>
      {!isLeader && prose(card.objective)}
      {!isLeader && (
        <Properties
          items={[
            [taskWords.context, prose(card.context)],
            [taskWords.command, card.command && codes([card.command])],
            [taskWords.scope, card.role === 'Worker' ? codes(card.allowed_paths) : words.changesNothing],
            [taskWords.blocked, codes(card.blocked_paths)],
            [taskWords.verify, codes(card.verify)],
            [words.allowedCommands, codes(card.allowed_commands)],
            [taskWords.skills, codes(card.may_use_skills)],
            [taskWords.dependencies, card.dependencies.join(', ')],
            [words.reviewedBy, review && `${common.role.Leader} (${agentOf(review)})`],
          ]}
        />
      )}
    </li>
  );
}

function WorkPlanDetails({ proposal: { plan, cards, detail } }: { proposal: Proposal }) {
  // An entry may change one key of a schedule that exists, and only the daemon's line says what that comes to.
  const outcomes = [...detail.matchAll(/^Schedule: (.*)/gm)].map(([, line = '']) => line);
  const studio = typeof plan.studio === 'string' && plan.studio;
  const others = Object.entries(plan).filter(
    ([key, value]) => !keysWithViews.includes(key) && !isBlank(value) && !(key === 'studio' && studio),
  );
  return (
    <div class="plan-details stack">
      {cards.length > 0 && (
        <>
          <PlanGraph cards={cards} />
          <Properties
            items={[
              [words.workspace, words.workspaces[plan.workspace]],
              [words.studio, studio],
              [createWords.setup, codes(plan.setup)],
              [createWords.checks, codes(plan.verify) || words.noChecks],
            ]}
          />
          <ul>
            {withoutReviews(cards).map((card) => (
              <CardDetails key={card.id} card={card} review={cards.find(({ reviews }) => reviews === card.id)} />
            ))}
          </ul>
        </>
      )}
      {others.map(([key, value]) => (
        <section key={key} class="plan-extra section" aria-label={nameOf(key)}>
          <h3>{nameOf(key)}</h3>
          {drawValue(value)}
          {key === 'schedules' && outcomes.map(prose)}
        </section>
      ))}
      <details>
        <summary class="small muted">{words.asText}</summary>
        <Output text={detail} />
      </details>
    </div>
  );
}

export function PlanDetails({ proposal }: { proposal: AnyProposal }) {
  return isResearch(proposal) ? <ResearchPlanDetails plan={proposal.plan} /> : <WorkPlanDetails proposal={proposal} />;
}
