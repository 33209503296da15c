import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { didYouMean } from '../../core/suggest.ts';
import { rules } from '../../core/validate/rules.ts';
import type { Source } from '../../core/validate/sources.ts';
import type { Workflow } from '../../core/workflows/types.ts';

export function disabledRules(names: readonly string[] = []): Set<string> {
  const known = Object.keys(rules);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown === undefined) return new Set(names);
  const hint = `${didYouMean(unknown, known)}The rules are ${known.join(', ')}.`;
  throw new CliError('usage', `There is no rule "${unknown}".`, hint);
}

export type RemoteSource = Source & { stored?: Workflow };

/** The named workflows of the instance, or all that are not archived. */
export async function* remoteSources(
  references: readonly string[],
  ctx: Context,
): AsyncGenerator<RemoteSource> {
  const { allWorkflows, findWorkflow } = await import('../../core/workflows/lookup.ts');
  const n8n = await ctx.n8n();
  const toSource = (stored: Workflow) => ({
    file: stored.name,
    workflows: [{ value: stored, at: [] }],
    stored,
  });
  for (const reference of references) yield toSource(await findWorkflow(n8n, reference));
  if (references.length > 0) return;
  for await (const workflow of allWorkflows(n8n)) if (!workflow.isArchived) yield toSource(workflow);
}
