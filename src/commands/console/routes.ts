import { parseJson } from '../../core/documents.ts';
import { CliError, messageOf } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { decodeText } from '../../core/store/user-files.ts';
import type { Ui } from '../../core/surroundings.ts';
import { sleep } from '../../core/time.ts';
import { type Commands, isOffered } from './calls.ts';
import type { Accepted, Drawing, Hub, State } from './protocol.ts';

/** A request that has passed the fence. */
interface Visit {
  route: string;
  /** Without the token. */
  query: Record<string, string>;
  body: Buffer;
}

export interface Reply {
  status: number;
  json: unknown;
}

const usualRuns = 200;
/** Long enough for a refusal, or a skip with its reason, to come back. */
const detachAfterMs = 1000;

const ok = (json: unknown): Reply => ({ status: 200, json });
const textOf = ({ body }: Visit) => decodeText(body, 'The body').trim() || undefined;

async function hub(commands: Commands): Promise<Hub> {
  try {
    const { result, warnings } = await commands.call('trigger status');
    return { ...result, warnings };
  } catch (error) {
    if (!(error instanceof CliError) || error.code !== 'no_config') throw error;
    return { ok: true, paused: false, file: null, daemons: [], sources: [], warnings: [] };
  }
}

async function state({ query }: Visit, commands: Commands): Promise<State> {
  const status = await hub(commands);
  if (status.file === null) return { ...status, runs: [] };
  return { ...status, runs: (await commands.call('trigger history', { limit: usualRuns, ...query })).result };
}

async function drawing({ query: { node, live, ...fields } }: Visit, commands: Commands): Promise<Drawing> {
  const [{ result: picture }, { layOut }, { toSvg }] = await Promise.all([
    commands.call('workflows graph', { ...fields, live: live === 'true' }),
    import('../../core/graph/layout.ts'),
    import('../../core/graph/svg.ts'),
  ]);
  const layout = layOut(picture);
  const focus = layout.centres.get(node ?? picture.execution?.error?.node ?? '');
  return { picture, svg: toSvg(picture, layout, node), focus };
}

/** A browser has six connections to a host, so the page cannot hold one open for each long run. */
async function ended(run: Promise<{ result: unknown }>, { query }: Visit, ui: Ui): Promise<Reply> {
  const done = run.then(({ result }) => ok(result));
  if (!('detach' in query)) return done;
  const early = await Promise.race([done, sleep(detachAfterMs)]);
  if (early) return early;
  done.catch((error) => ui.warn(`A run that the console started did not end: ${messageOf(error)}`));
  return { status: 202, json: { status: 'accepted' } satisfies Accepted };
}

export async function answer(visit: Visit, commands: Commands, ui: Ui): Promise<Reply> {
  const { route, query } = visit;
  if (route === 'GET /health') return ok(await hub(commands));
  if (route === 'GET /state') return ok(await state(visit, commands));
  if (route === 'GET /drawing') return ok(await drawing(visit, commands));

  const [, verb, subject = ''] = /^POST \/(\w+)\/(.+)$/.exec(route) ?? [];
  if (verb === 'retry') return ended(commands.call('trigger retry', { run: subject }), visit, ui);
  if (verb === 'run') {
    const payload = textOf(visit);
    // Here, so that a fault is told of the body and not of --payload.
    if (payload !== undefined) await parseJson(payload, 'The body');
    const fields = { id: subject, payload, force: query.force === 'true' };
    return ended(commands.call('trigger run', fields), visit, ui);
  }

  const command = subject.replace('/', ' ');
  if (verb !== 'api' || !isOffered(command)) {
    throw new CliError(
      'not_found',
      `The console has no ${route}.`,
      'Try GET /state, GET /health or POST /run/ID.',
    );
  }
  const fields = await parseJson(textOf(visit) ?? '{}', 'The body');
  if (!isObject(fields))
    throw new CliError('usage', 'The body is not an object.', 'Send the fields as JSON.');
  return ok(await commands.call(command, fields));
}
