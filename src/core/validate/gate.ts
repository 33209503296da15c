import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { openCatalog } from '../nodes/catalog.ts';
import { count } from '../text.ts';
import type { WorkflowDocument } from '../workflows/types.ts';
import { Batch, type Candidate } from './batch.ts';
import { type Finding, pathText } from './rules.ts';

/**
 * Validates workflows that go to one instance, and gives the findings of each, in order. Two of them on one
 * webhook route are an error, reported on the later, when both have `publishing` set.
 */
export function validateTogether(
  candidates: readonly Candidate[],
  ctx: Pick<Context, 'folders'>,
): Finding[][] {
  const batch = new Batch(openCatalog(ctx.folders));
  return candidates.map((candidate) => batch.check(candidate));
}

/** A finding as output has it. The repair stays out, since it repeats a parameter's text. */
export const reported = ({ rule, severity, node, message, suggestion, path, repair }: Finding) => ({
  rule,
  severity,
  node,
  message,
  suggestion,
  path: pathText(path),
  fixable: repair === undefined ? undefined : true,
});

export const describeFinding = ({
  severity,
  node,
  message,
  suggestion,
  rule,
}: Omit<Finding, 'path'>): string =>
  `${severity === 'error' ? 'Error' : 'Problem'}${node ? ` in "${node}"` : ''}: ${message} ${suggestion} (${rule})`;

/** Shows a workflow's errors and warnings. When it is to be published, errors end the call. */
function enforceFindings(
  findings: Finding[],
  options: { publishing: boolean; name: string },
  ctx: Context,
): void {
  const shown = findings.filter(({ severity }) => severity !== 'info');
  for (const finding of shown) ctx.ui.warn(describeFinding(finding));
  const errors = shown.filter(({ severity }) => severity === 'error');
  if (!options.publishing || errors[0] === undefined) return;
  const first = `${errors[0].node ? `"${errors[0].node}": ` : ''}${errors[0].message}`;
  throw new CliError(
    'failed',
    `"${options.name}" has ${count(errors.length, 'validation error')}, so nothing was changed. ${first}`,
    'Fix the workflow, or add --no-validate to publish it as it is.',
    { code: 'invalid_workflow', details: { findings: shown.map(reported) } },
  );
}

export async function checkBeforeSaving(
  workflow: WorkflowDocument,
  options: { publishing: boolean; name: string },
  ctx: Context,
): Promise<void> {
  // An empty draft is a place to start from, and no mistake.
  if (workflow.nodes.length === 0 && !options.publishing) return;
  enforceFindings(validateTogether([{ ...options, workflow }], ctx).flat(), options, ctx);
}
