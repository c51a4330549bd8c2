// Numbers and times in the present language.
import type { Usage } from '../api/types';
import { language, locale } from '../state/preferences';
import { common } from './common';

const units = { en: ['h', 'm', 's', 'ms'], zh: ['小时', '分', '秒', '毫秒'] } as const;

/** Making a formatter costs far more than using one. */
function perLocale<Formatter>(make: (locale: string) => Formatter) {
  const made: Record<string, Formatter> = {};
  return () => (made[locale()] ??= make(locale()));
}

const dates = perLocale(
  (name) => new Intl.DateTimeFormat(name, { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' }),
);
const clocks = perLocale((name) => new Intl.DateTimeFormat(name, { timeStyle: 'medium', hourCycle: 'h23' }));
const compact = perLocale((name) => new Intl.NumberFormat(name, { notation: 'compact', maximumFractionDigits: 1 }));
const sizes = new Intl.NumberFormat('en', { maximumFractionDigits: 1 });

export const formatTime = (timestamp: string) => dates().format(new Date(timestamp));
export const formatClock = (time: string | number) => clocks().format(new Date(time));
export const formatCount = (count: number) => compact().format(count);
export const tokensOf = (usage: Pick<Usage, 'input_tokens' | 'output_tokens'>) =>
  usage.input_tokens + usage.output_tokens;

export function formatBytes(bytes: number) {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e6 ? `${sizes.format(bytes / 1e3)} kB` : `${sizes.format(bytes / 1e6)} MB`;
}

/** "2h 5m", "1m 30s", "12s", "40ms" */
export function formatDuration(ms: number) {
  const [hour, minute, second, milli] = units[language.value];
  const pair = (large: number, largeUnit: string, small: number, smallUnit: string) =>
    small ? `${large}${largeUnit} ${small}${smallUnit}` : `${large}${largeUnit}`;
  const seconds = Math.floor(ms / 1000);
  if (seconds < 1) return ms > 0 ? `${Math.round(ms)}${milli}` : `0${second}`;
  if (seconds < 60) return `${seconds}${second}`;
  if (seconds < 3600) return pair(Math.floor(seconds / 60), minute, seconds % 60, second);
  return pair(Math.floor(seconds / 3600), hour, Math.floor(seconds / 60) % 60, minute);
}

/** Like `formatDuration`, with tenths below a minute: "1.4s". */
export const formatLatency = (ms: number) =>
  ms >= 1000 && ms < 60_000 ? `${sizes.format(ms / 1000)}${units[language.value][2]}` : formatDuration(ms);

/** An unknown cost is never shown as zero, and neither is a small one. */
export function formatCost(usd: number | null) {
  if (usd === null) return common.unknown;
  return usd > 0 && usd < 0.01 ? '<$0.01' : `$${usd.toFixed(2)}`;
}

/** For one call, or a difference, which is often less than a cent. */
export const formatFineCost = (usd: number | null) =>
  usd !== null && usd >= 0.0001 && usd < 1 ? `$${usd.toFixed(4)}` : formatCost(usd);

/** With `isPartial`, some of the cost is unknown, and the rest is only a lower bound. */
export function formatPartCost(knownUsd: number, isPartial: boolean) {
  if (!isPartial) return formatCost(knownUsd);
  return knownUsd > 0 ? common.atLeast(formatCost(knownUsd)) : common.unknown;
}
