import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { type Finding, finding } from '../../core/health/finding.ts';
import { checkHealth } from '../../core/health/health.ts';
import { withProgress } from '../../core/surroundings.ts';
import { count, oneLine, someOf } from '../../core/text.ts';
import { formatAge, parseMoment } from '../../core/time.ts';
import type { Column, Screen } from '../../core/view.ts';

interface Input {
  since: string;
  stuckAfter: number;
  ignore: string[] | undefined;
  published: boolean | undefined;
  strict: boolean | undefined;
  allInstances?: boolean;
}

async function examine(input: Input, ctx: Context): Promise<Finding[]> {
  const options = {
    since: (now: number) => parseMoment(input.since, '--since', now),
    stuckAfterMs: input.stuckAfter,
    publishedOnly: input.published ?? false,
    ignore: input.ignore ?? [],
  };
  options.since(Date.now());
  try {
    const n8n = await ctx.n8n();
    return await withProgress(ctx.ui, `Checking ${n8n.instance.alias}`, () => checkHealth(n8n, options));
  } catch (error) {
    // In a fleet, an instance that does not answer is the gravest finding, and belongs with the others.
    if (!input.allInstances || !(error instanceof CliError) || error.kind === 'cancelled') throw error;
    const { message: cause, hint } = error;
    return [finding(String(ctx.options.instance), null, { kind: 'instance', cause, hint })];
  }
}

export async function run(input: Input, ctx: Context): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const found of await examine(input, ctx)) {
    if (found.kind === 'unknown' && !input.strict) ctx.ui.note(`${found.cause} ${found.hint}`);
    else findings.push(found);
  }
  if (findings.length > 0) ctx.exitAs('failed');
  return findings;
}

function paragraph(found: Finding, { color }: Screen): string {
  const { instance, kind, workflow, node, cause, message, callers, lastAt, hint } = found;
  const paint = ['draft', 'key', 'unknown'].includes(kind) ? color.yellow : color.red;
  const place = oneLine([instance, workflow, node].filter(Boolean).join(' › '));
  const times = [found.count > 1 && `${found.count} times`, lastAt && `last ${formatAge(lastAt)}`];
  const when = times.filter(Boolean).join(', ');
  const lines = [
    oneLine(cause),
    message && color.dim(oneLine(message)),
    callers && color.dim(oneLine(`This also failed ${someOf(callers.map((name) => `"${name}"`))}.`)),
    color.dim(oneLine(hint)),
  ];
  const heading = `${paint(kind)}  ${color.bold(place)}${when && `  ${color.dim(`(${when})`)}`}`;
  return [heading, ...lines.filter(Boolean)].join('\n  ');
}

export function view(findings: Finding[], screen: Screen): string {
  if (findings.length === 0) return screen.color.green('No findings.');
  const paragraphs = findings.map((found) => paragraph(found, screen));
  return [...paragraphs, `${count(findings.length, 'finding')}.`].join('\n\n');
}

export const columns: Column<Finding>[] = ['instance', 'kind', 'workflow', 'node', 'cause', 'count'].map(
  (key) => ({ key }),
);

export const idOf = ({ workflowId }: Finding) => workflowId;
