import { parseJson } from '../../core/documents.ts';
import { CliError } from '../../core/errors.ts';
import type { Picture } from '../../core/graph/picture.ts';
import { isObject } from '../../core/json.ts';
import { decodeText } from '../../core/store/user-files.ts';
import { type Call, isOffered } from './calls.ts';
import type { Drawing } from './protocol.ts';

/** A request that has passed the fence. */
export interface Visit {
  route: string;
  /** Without the token. */
  query: Record<string, string>;
  body: Buffer;
}

export interface Reply {
  status: number;
  json: unknown;
}

const jsonOf = ({ body }: Visit) =>
  body.length === 0 ? undefined : parseJson(decodeText(body, 'The body'), 'The body');

async function drawing({ query: { node, ...fields } }: Visit, call: Call): Promise<Drawing> {
  const [{ result: picture }, { layOut }, { toSvg }] = await Promise.all([
    call<Picture>('workflows graph', fields),
    import('../../core/graph/layout.ts'),
    import('../../core/graph/svg.ts'),
  ]);
  const layout = layOut(picture);
  const focus = layout.centres.get(picture.execution?.error?.node ?? node ?? '');
  return { picture, svg: toSvg(picture, layout, node), focus: focus && { x: focus.x, y: focus.y } };
}

export async function answer(visit: Visit, call: Call): Promise<Reply> {
  const { route } = visit;
  if (route === 'GET /drawing') return { status: 200, json: await drawing(visit, call) };

  const command = /^POST \/api\/(.+)$/.exec(route)?.[1]?.replace('/', ' ') ?? '';
  if (!isOffered(command)) {
    throw new CliError('not_found', `The console has no ${route}.`, 'Its routes are in docs/console.md.');
  }
  const fields = (await jsonOf(visit)) ?? {};
  if (!isObject(fields))
    throw new CliError('usage', 'The body is not an object.', 'Send the fields as JSON.');
  return { status: 200, json: await call(command, fields) };
}
