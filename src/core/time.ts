import { CliError, cancelledError } from './errors.ts';

const unitMs = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 } as const;
const durationPart = /(\d+(?:\.\d+)?) ?(ms|s|m|h|d|w)/g;

/** A longer delay overflows Node's timers, which then fire at once. */
export const longestTimerMs = 2 ** 31 - 1;

/** Milliseconds for `500ms`, `30s`, `1h30m` and the like; undefined for anything else. */
export function parseDuration(text: string): number | undefined {
  let total = 0;
  const rest = text.replace(durationPart, (_, amount: string, unit: keyof typeof unitMs) => {
    total += Number(amount) * unitMs[unit];
    return '';
  });
  return rest !== text && rest.trim() === '' && total <= Number.MAX_SAFE_INTEGER
    ? Math.round(total)
    : undefined;
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  if (ms < 59_950) return `${Number((ms / 1000).toFixed(1))}s`;
  const [large, small] =
    ms < unitMs.h - 500
      ? (['m', 's'] as const)
      : ms < unitMs.d
        ? (['h', 'm'] as const)
        : (['d', 'h'] as const);
  const smallUnits = Math.round(ms / unitMs[small]);
  const perLarge = unitMs[large] / unitMs[small];
  const rest = smallUnits % perLarge;
  return `${Math.floor(smallUnits / perLarge)}${large}${rest ? `${rest}${small}` : ''}`;
}

/** `3h ago` or `in 2d`: the largest unit only. Empty for a missing time. */
export function formatAge(timestamp: string | null | undefined, now = Date.now()): string {
  if (!timestamp) return '';
  const elapsed = now - Date.parse(timestamp);
  const unit = (['d', 'h', 'm'] as const).find((name) => Math.abs(elapsed) >= unitMs[name]) ?? 's';
  const amount = `${Math.floor(Math.abs(elapsed) / unitMs[unit])}${unit}`;
  return elapsed > -1000 ? `${amount} ago` : `in ${amount}`;
}

/** A past moment, typed as an age (`24h`) or an ISO date. A date or time with no offset is local. */
export function parseMoment(text: string, flag: string, now = Date.now()): Date {
  const age = parseDuration(text);
  const date = /^(\d{4}-\d\d-\d\d)(?:[T ](.+))?$/.exec(text);
  const isCalendarDay = date && new Date(`${date[1]}T00:00Z`).toJSON()?.startsWith(`${date[1]}`);
  const dated = isCalendarDay ? Date.parse(`${date[1]}T${date[2] ?? '00:00'}`) : Number.NaN;
  const moment = new Date(age === undefined ? dated : now - age);
  if (Number.isNaN(moment.getTime())) {
    throw new CliError(
      'usage',
      `${flag} cannot read "${text}" as a time.`,
      'Give an age such as 90m, 24h or 7d, or a date such as 2027-01-31 or 2027-01-31T09:00Z.',
    );
  }
  return moment;
}

export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) return reject(cancelledError());
    const cancel = () => {
      clearTimeout(timer);
      reject(cancelledError());
    };
    const wake = () => {
      signal?.removeEventListener('abort', cancel);
      resolve();
    };
    const timer = setTimeout(wake, Math.min(ms, longestTimerMs));
    signal?.addEventListener('abort', cancel, { once: true });
  });
}

export interface Patience {
  timeoutMs: number;
  signal: AbortSignal;
  /** A fixed pause. Without it the pause grows from 20 to 500 ms. */
  intervalMs?: number | undefined;
}

/** Asks until there is an answer. Resolves to undefined once the time is up. */
export async function poll<T>(ask: () => Promise<T | undefined>, patience: Patience): Promise<T | undefined> {
  const deadline = Date.now() + patience.timeoutMs;
  for (let pause = 20; ; pause = Math.min(pause * 1.4, 500)) {
    const answer = await ask();
    const left = deadline - Date.now();
    if (answer !== undefined || left <= 0) return answer;
    await sleep(Math.min(patience.intervalMs ?? pause, left), patience.signal);
  }
}
