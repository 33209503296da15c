import { applySets, readBody, splitPair } from '../../core/body.ts';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { withSideFiles } from '../../core/gitops/side-files.ts';
import { isObject, valueAt } from '../../core/json.ts';
import { inputName } from '../../core/store/user-files.ts';
import { exportOnlyKeys } from '../../core/workflows/content.ts';
import { toWorkflowDocument, unwrapWorkflow } from '../../core/workflows/document.ts';
import type { WorkflowDocument } from '../../core/workflows/types.ts';

export interface DocumentInput {
  file: string | undefined;
  data: string | undefined;
  set: string[] | undefined;
  name: string | undefined;
}

const sourceOf = ({ file }: DocumentInput): string => (file === undefined ? '--data' : inputName(file));

/** The workflow that --file or --data gives, if either is given, and whether it says anything of connections. */
export async function readDocument(
  input: DocumentInput,
  ctx: Context,
): Promise<{ document?: WorkflowDocument; hasConnections?: boolean }> {
  const value = await readBody({ file: input.file, data: input.data }, ctx);
  if (value === undefined) return {};
  const document = await withSideFiles(ctx, toWorkflowDocument(value, sourceOf(input)), input.file ?? '-');
  return { document, hasConnections: isObject(valueAt(unwrapWorkflow(value), 'connections')) };
}

/** The document with --set and --name laid over it. */
export function withOverrides(
  document: WorkflowDocument,
  { set = [], name }: DocumentInput,
): WorkflowDocument {
  const ignored = set.map((pair) => splitPair(pair, '--set')[0]).find((key) => exportOnlyKeys.has(key));
  if (ignored !== undefined) {
    const hint =
      'State has commands of its own, such as `workflows publish`, `unpublish`, `archive` and `transfer`.';
    throw new CliError('usage', `--set cannot change "${ignored}", which n8n keeps itself.`, hint);
  }
  const edited = applySets(structuredClone(document), set, ['name', 'description', 'settings.errorWorkflow']);
  return toWorkflowDocument({ ...edited, ...(name !== undefined && { name }) }, 'The result of --set');
}
