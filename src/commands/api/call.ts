import { type BodyInput, queryOfPairs, readBodyText } from '../../core/body.ts';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';

interface Input extends BodyInput {
  method: string;
  path: string;
  query: string[] | undefined;
  paginate: boolean | undefined;
}

function readTarget(input: Input) {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: URL would drop them, and so change the path
  if (/^[a-z][a-z0-9+.-]*:|^[/\\]{2}|[\x00-\x1f#]/i.test(input.path.trimStart())) {
    const hint = 'Give a path such as /workflows. The key goes only to the instance, which -i chooses.';
    throw new CliError('usage', 'PATH must be a path below /api/v1, not a URL.', hint);
  }
  const [route = '', search = ''] = input.path.trim().split(/\?(.*)/s);
  const typed = [...new URLSearchParams(search)].map(([name, value]) => `${name}=${value}`);
  return {
    path: `/${route.replace(/^\/?(api\/v1(\/|$))?/, '')}`,
    query: queryOfPairs([...typed, ...(input.query ?? [])]),
  };
}

export async function run(input: Input, ctx: Context): Promise<unknown> {
  const { method } = input;
  const { path, query } = readTarget(input);
  const body = await readBodyText(input, ctx);
  if (ctx.effect === 'read' && body !== undefined) {
    throw new CliError('usage', `A ${method} has no body.`, 'Pass parameters with --query name=value.');
  }
  if (input.paginate && method !== 'GET')
    throw new CliError('usage', '--paginate works with GET only.', 'Leave it out.');

  const n8n = await ctx.n8n();
  if (input.paginate) return n8n.list(path, query, { pageSize: Number(query.limit) || undefined });
  // Any body may hold a credential.
  return n8n.perform({
    effect: ctx.effect,
    summary: `send ${method} ${path}`,
    method,
    path,
    query,
    body,
    secret: true,
  });
}

export const prefersJson = 'always';
