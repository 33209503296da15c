import type { Handler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import { CliError, toCliError } from '../../core/errors.ts';
import { readRegistry } from '../../core/instances/registry.ts';
import { noInstance } from '../../core/instances/select.ts';
import { gather } from '../../core/streams.ts';

type Rows = Iterable<object> | AsyncIterable<object>;

function reportFailures(failures: Map<string, CliError>, areAll: boolean, ctx: Context): void {
  const errors = [...failures.values()];
  // The same complaint from everywhere is about the command line.
  if (areAll && errors.every(({ kind, message }) => kind === 'usage' && message === errors[0]?.message))
    throw errors[0];
  const isNowhere = areAll && errors.every(({ kind }) => kind === 'not_found');
  for (const [alias, { kind, message, hint }] of failures) {
    // A workflow or tag that a filter names need not be on every instance.
    if (kind === 'not_found' && !isNowhere) ctx.ui.note(message);
    else {
      ctx.ui.warn(`${alias} is left out: ${message} ${hint}`);
      ctx.exitAs(kind);
    }
  }
}

/** The same list from every registered instance at once. One that fails is reported beside the rest. */
export function onEveryInstance(handler: Handler): Handler {
  async function rowsOf(instance: string, input: never, ctx: Context): Promise<object[] | CliError> {
    const scoped: Context = {
      ...ctx,
      options: { ...ctx.options, instance },
      n8n: (alias = instance) => ctx.n8n(alias),
      ui: {
        ...ctx.ui,
        note: (text) => ctx.ui.note(`${instance}: ${text}`),
        warn: (text) => ctx.ui.warn(`${instance}: ${text}`),
      },
    };
    try {
      const rows = await gather((await handler.run(input, scoped)) as Rows);
      return rows.map((row) => ({ instance, ...row }));
    } catch (error) {
      return toCliError(error);
    }
  }

  async function* run(input: never, ctx: Context) {
    if (ctx.options.instance !== undefined) {
      throw new CliError(
        'usage',
        '--all-instances and --instance contradict each other.',
        'Use one of them.',
      );
    }
    const { instances } = await readRegistry(ctx);
    if (instances.length === 0 && ctx.env.N8N_URL) {
      const hint = 'Leave it out to use N8N_URL, or run `n8nctl instances add ALIAS --url URL`.';
      throw new CliError(
        'usage',
        '--all-instances means the registered instances, and there are none.',
        hint,
      );
    }
    if (instances.length === 0) throw noInstance();

    const pending = instances.map(({ alias }) => ({ alias, rows: rowsOf(alias, input, ctx) }));
    const failures = new Map<string, CliError>();
    for (const { alias, rows } of pending) {
      const found = await rows;
      if (!(found instanceof CliError)) yield* found;
      else if (found.kind === 'cancelled') throw found;
      else failures.set(alias, found);
    }
    reportFailures(failures, failures.size === instances.length, ctx);
  }

  const own = handler.columns?.filter(({ key }) => key !== 'instance');
  return { ...handler, run, ...(own && { columns: [{ key: 'instance' }, ...own] }) };
}
