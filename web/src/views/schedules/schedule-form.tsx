import { useState } from 'preact/hooks';

import { type Client, path } from '../../api/client';
import { type Schedule, type ScheduleTimes, type Timing, timings } from '../../api/schedule-types';
import type { Studio } from '../../api/studio-types';
import { useAgents } from '../../state/agents';
import { never, useLive } from '../../state/live';
import { link, navigate } from '../../state/route';
import { common } from '../../strings/common';
import { formatTime } from '../../strings/format';
import { words } from '../../strings/schedules';
import { Notice } from '../../ui/blocks';
import { FormDialog } from '../../ui/dialog';
import { Segments, SelectField, TextField } from '../../ui/fields';
import { namedOptions } from '../../ui/named-options';
import { Prose } from '../../ui/prose';
import { useSettled } from '../create/settled';

const blank = {
  name: '',
  request: '',
  run_file: '',
  cron: '0 9 * * 1-5',
  every: '',
  at: '',
  timezone: '',
  agent: '',
  studio: '',
  workspace: '',
  base: '',
  yes: false,
  overlap: 'skip',
};
type Values = typeof blank;

const examples = { cron: '0 9 * * 1-5', every: '6h', at: 'tomorrow 9:00' };
const runFileExample = 'task: Check the links\ntasks:\n  - id: links\n    role: Verifier\n    command: npm run links';

const optionsOf = <Value extends string>(labels: Record<Value, string>) =>
  (Object.entries(labels) as [Value, string][]).map(([value, label]) => ({ value, label }));

/** "09:30". A zone has several names, so only the clock tells whether the browser is in another. */
const browserClock = (timestamp: string) => new Date(timestamp).toTimeString().slice(0, 5);

/** The daemon reads the timing, so these are the times at which it would really fire. */
function NextFirings({ timing, typed, zone }: { timing: Timing; typed: string; zone: string }) {
  const query = useSettled(JSON.stringify(typed.trim() ? { [timing]: typed.trim(), timezone: zone.trim() } : {}));
  const { value, error } = useLive(
    (client) => client.get<ScheduleTimes>('/schedule-times', JSON.parse(query) as Record<string, string>),
    never,
    [query],
  );

  return (
    <div class="next-firings" role="group" aria-label={words.nextFirings}>
      <p class="small muted">{words.nextFirings}</p>
      {error && <Notice tone="warning">{error.message}</Notice>}
      <ol>
        {value?.times.map(({ at, local }) => (
          <li key={at}>
            <time class="mono" dateTime={at}>
              {local}
            </time>{' '}
            {!local.includes(` ${browserClock(at)}`) && (
              <span class="small muted">{words.yourTime(formatTime(at))}</span>
            )}
          </li>
        ))}
      </ol>
    </div>
  );
}

/** Sending a timing again would restart an interval, and a time that has passed would be refused. */
function changesTo(before: Schedule, entry: Partial<Values>, timing: Timing) {
  const keys = Object.keys(entry) as (keyof Values)[];
  const isChanged = (key: keyof Values) => entry[key] !== before[key];
  const isSent = (key: keyof Values) => isChanged(key) || (key === timing && isChanged('timezone'));
  return Object.fromEntries(keys.filter(isSent).map((key) => [key, entry[key]]));
}

/** Without a `schedule`, it makes one. */
export function ScheduleForm({ schedule }: { schedule?: Schedule }) {
  const [values, setValues] = useState<Values>(schedule ?? blank);
  const [work, setWork] = useState<'request' | 'run_file'>(schedule?.run_file ? 'run_file' : 'request');
  const [timing, setTiming] = useState(timings.find((kind) => values[kind]) ?? 'cron');
  const agents = useAgents();
  const studios = useLive((client) => client.items<Studio>('/studios'), never).value ?? [];
  const field = (key: Exclude<keyof Values, 'yes'>) => ({
    label: words.fields[key],
    value: values[key],
    onChange: (value: string) => {
      setValues({ ...values, [key]: value });
    },
  });
  const save = async (client: Client) => {
    const { name, agent, studio, workspace, yes, base, timezone, overlap } =
      work === 'request' ? values : { ...values, agent: '', studio: '', workspace: '', yes: false };
    const entry = {
      [work]: values[work],
      [timing]: values[timing].trim(),
      timezone: timezone.trim(),
      base: base.trim(),
      ...{ agent, studio, workspace, yes, overlap },
    };
    if (schedule) return client.patch(path`/schedules/${name}`, changesTo(schedule, entry, timing));
    navigate(link(['schedules', (await client.post<Schedule>('/schedules', { ...entry, name: name.trim() })).name]));
    return undefined;
  };
  return (
    <FormDialog title={schedule?.name ?? words.add} submit={common.save} onSubmit={save} wide>
      {!schedule && <TextField {...field('name')} placeholder="weekly-report" mono required autofocus />}
      <Segments
        label={words.what}
        options={optionsOf({ request: words.fields.request, run_file: words.fields.run_file })}
        value={work}
        onChange={setWork}
      />
      {work === 'request' ? (
        <TextField {...field('request')} placeholder={words.requestHint} rows={2} bare required />
      ) : (
        <TextField
          {...field('run_file')}
          placeholder={runFileExample}
          help={words.runFileHelp}
          rows={8}
          bare
          mono
          required
        />
      )}
      <div class="schedule-timing">
        <div class="stack">
          <Segments label={words.when} options={optionsOf(words.timings)} value={timing} onChange={setTiming} />
          <TextField
            {...field(timing)}
            placeholder={examples[timing]}
            help={<Prose text={words.timingHelp[timing]} />}
            bare
            mono
            required
          />
          {timing !== 'every' && <TextField {...field('timezone')} placeholder={words.zoneHint} />}
        </div>
        <NextFirings timing={timing} typed={values[timing]} zone={timing === 'every' ? '' : values.timezone} />
      </div>
      <div class="field-grid">
        {work === 'request' && (
          <>
            <SelectField
              label={words.fields.yes}
              options={optionsOf(words.approvals)}
              value={values.yes ? 'given' : 'asked'}
              onChange={(choice) => {
                setValues({ ...values, yes: choice === 'given' });
              }}
            />
            <SelectField {...field('studio')} options={namedOptions(studios, words.routed, values.studio)} />
            <SelectField {...field('agent')} options={namedOptions(agents, words.usualAgent, values.agent)} />
            <SelectField {...field('workspace')} options={optionsOf(words.workspaces)} />
          </>
        )}
        <SelectField {...field('overlap')} options={optionsOf(words.overlaps)} />
        <TextField {...field('base')} placeholder="HEAD" mono />
      </div>
      {work === 'request' && values.yes && <Notice tone="warning">{words.unreviewed}</Notice>}
    </FormDialog>
  );
}
