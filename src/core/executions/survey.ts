import { CliError } from '../errors.ts';
import { headerOf } from '../http/transport.ts';
import { valueAt } from '../json.ts';
import type { N8n } from '../n8n/client.ts';
import { replyJson } from '../n8n/replies.ts';

/** What asking for one crashed execution shows about a server. */
interface Survey {
  /**
   * Whether it filters by `crashed` and `new`. One that does not lists crashes under `error`, and lists no
   * waiting execution at all.
   */
  listsEveryStatus: boolean;
  listsCrashes: boolean;
  /** How far its clock is ahead of ours. */
  aheadMs: number;
}

async function ask(n8n: N8n): Promise<Survey> {
  const path = '/executions';
  const reply = await n8n.getRaw({ path, query: { status: 'crashed', limit: 1 } });
  const offset = Date.parse(headerOf(reply, 'date') ?? '') - Date.now();
  // The header counts whole seconds, so our own clock is the better one unless it is off.
  const aheadMs = Math.abs(offset) > 5000 ? offset : 0;
  try {
    const page = replyJson(reply, { instance: n8n.instance, method: 'GET', path });
    return { listsEveryStatus: true, listsCrashes: valueAt(page, 'data.length') !== 0, aheadMs };
  } catch (error) {
    if (!(error instanceof CliError && error.code === 'rejected')) throw error;
    return { listsEveryStatus: false, listsCrashes: false, aheadMs };
  }
}

const surveys = new WeakMap<object, Promise<Survey>>();

/** Costs one request for each client. */
export function surveyOf(n8n: N8n): Promise<Survey> {
  const survey = surveys.get(n8n.instance) ?? ask(n8n);
  surveys.set(n8n.instance, survey);
  return survey;
}

export const listsEveryStatus = async (n8n: N8n): Promise<boolean> => (await surveyOf(n8n)).listsEveryStatus;
