import { sleep } from '../../../core/time.ts';
import type { Answer, Command, Results } from '../protocol.ts';

/** A failure as n8nctl words it: the cause, and the next step. */
export class Problem {
  readonly code: string;
  readonly message: string;
  readonly hint: string;

  constructor({ code, message, hint }: Pick<Problem, 'code' | 'message' | 'hint'>) {
    this.code = code;
    this.message = message;
    this.hint = hint;
  }
}

const token = new URLSearchParams(location.search).get('token');

const gone = new Problem({
  code: 'gone',
  message: 'The console is not running.',
  hint: 'Start it again with `n8nctl console`, and open the new URL.',
});

/** Never rejects, so that each caller has to say what a failure looks like. */
async function request<T>(path: string, init: RequestInit): Promise<T | Problem> {
  try {
    const response = await fetch(path, { ...init, headers: { authorization: `Bearer ${token}` } });
    const body = await response.json();
    return response.ok ? body : new Problem(body.error);
  } catch {
    return gone;
  }
}

export function get<T>(path: string, query: Record<string, string | null | undefined> = {}) {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return request<T>(`${path}?${new URLSearchParams(given)}`, {});
}

export const post = <T>(path: string, body?: object) =>
  request<T>(path, { method: 'POST', body: JSON.stringify(body) });

export const call = <Name extends Command>(name: Name, fields: object = {}) =>
  post<Answer<Results[Name]>>(`/api/${name.replace(' ', '/')}`, fields);

/** Repeats a step, while the tab is in view, until `place` has left the page. A slow step is repeated less often. */
export async function keepFresh(place: HTMLElement, step: () => Promise<unknown>): Promise<void> {
  do {
    const started = performance.now();
    if (!document.hidden) await step();
    await sleep(Math.max(1000, (performance.now() - started) * 4));
  } while (place.isConnected);
}
