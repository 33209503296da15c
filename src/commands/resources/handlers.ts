import { type BodyInput, readBody } from '../../core/body.ts';
import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import { label, type Named } from '../../core/n8n/named.ts';
import { type Identified, listResource, namedAs, type Resource } from '../../core/resources/resource.ts';
import { didYouMean } from '../../core/suggest.ts';
import { formatAge } from '../../core/time.ts';
import type { Column } from '../../core/view.ts';

export type Maybe<T = string> = T | undefined;

export const updatedColumn: Column<{ updatedAt?: string }> = {
  key: 'updatedAt',
  header: 'UPDATED',
  text: ({ updatedAt }) => formatAge(updatedAt),
};

export const listHandler = <T extends Identified>(
  resource: Resource<T>,
  columns: readonly Column<NoInfer<T>>[],
) =>
  defineHandler<{ limit: Maybe<number> }, Promise<AsyncGenerator<Awaited<T>>>>({
    run: async ({ limit }, ctx) => listResource(await ctx.n8n(), resource, { limit }),
    columns: columns as Column[],
    empty: `There are no ${resource.singular}s.`,
  });

/** The view of a write: `Created the tag "billing" (id).` */
export const told =
  <T extends Identified>(done: string, resource: Resource<T>) =>
  (item: T): string =>
    `${done} the ${resource.singular} ${label(namedAs(resource, item))}.`;

export const toldTransfer = (moved: Named & { projectName: string }): string =>
  `Moved ${label(moved)} to the project "${moved.projectName}".`;

/** The body as an object, with the values of arguments and flags laid over it. Their keys stay text in --set. */
export async function readObject(input: BodyInput, ctx: Context, given: Record<string, Maybe> = {}) {
  const body = (await readBody(input, ctx, Object.keys(given))) ?? {};
  if (!isObject(body))
    throw new CliError('usage', 'The body is not an object.', 'Give one object: {"name": ...}.');
  for (const [key, value] of Object.entries(given)) if (value !== undefined) body[key] = value;
  return body;
}

/** Keys that n8n's replies hold and its writes do not take, so that `get` output can be sent back. */
const serverKeys = ['id', 'createdAt', 'updatedAt'];

/** A mistyped key must not pass as a change that was made. */
export function refuseOtherKeys(body: JsonObject, taken: readonly string[], ignored: readonly string[] = []) {
  const other = Object.keys(body).find((key) => ![...taken, ...ignored, ...serverKeys].includes(key));
  if (other === undefined) return;
  const hint = `${didYouMean(other, taken)}It takes: ${taken.join(', ')}.`;
  throw new CliError('usage', `The body has the key "${other}", which this command cannot store.`, hint);
}

export function optionalText(body: JsonObject, key: string): Maybe {
  const value = body[key];
  if (value === undefined || typeof value === 'string') return value;
  throw new CliError('usage', `"${key}" must be text.`, 'Put it in quotes.');
}

/** `usage` is how the command line gives the value, such as `NAME` or `--name`. */
export function requiredText(body: JsonObject, key: string, usage: string): string {
  const value = optionalText(body, key);
  if (value !== undefined) return value;
  throw new CliError('usage', `The ${key} is missing.`, `Give ${usage}, or a body with "${key}".`);
}

/** The body of a write that stores the keys of `given`, whose values are text, and the `others`. */
export async function readFields(
  input: BodyInput,
  ctx: Context,
  given: Record<string, Maybe>,
  { others = [], ignored }: { others?: readonly string[]; ignored?: readonly string[] | undefined } = {},
) {
  const body = await readObject(input, ctx, given);
  refuseOtherKeys(body, [...Object.keys(given), ...others], ignored);
  return body;
}

export interface NameInput extends BodyInput {
  name: Maybe;
}

/** For the writes that store nothing but a name. */
export async function readName(input: NameInput, ctx: Context, usage: string, ignored?: readonly string[]) {
  return requiredText(await readFields(input, ctx, { name: input.name }, { ignored }), 'name', usage);
}
