import { applySets, readBody, splitPair } from '../../core/body.ts';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { withSideFiles } from '../../core/gitops/side-files.ts';
import { isObject, valueAt } from '../../core/json.ts';
import { inputName } from '../../core/store/user-files.ts';
import { exportOnlyKeys } from '../../core/workflows/content.ts';
import { checkWorkflowName } from '../../core/workflows/create.ts';
import { toWorkflowDocument, unwrapWorkflow } from '../../core/workflows/document.ts';
import type { WorkflowDocument } from '../../core/workflows/types.ts';

export interface DocumentInput {
  file: string | undefined;
  data: string | undefined;
  set: string[] | undefined;
  name: string | undefined;
}

const sourceOf = ({ file }: DocumentInput): string => (file === undefined ? '--data' : inputName(file));

export interface GivenDocument {
  /** Undefined where neither --file nor --data is given. */
  document?: WorkflowDocument;
  hasConnections?: boolean;
}

export async function readDocument(input: DocumentInput, ctx: Context): Promise<GivenDocument> {
  const value = await readBody({ file: input.file, data: input.data }, ctx);
  if (value === undefined) return {};
  const document = await withSideFiles(ctx, toWorkflowDocument(value, sourceOf(input)), input.file ?? '-');
  return { document, hasConnections: isObject(valueAt(unwrapWorkflow(value), 'connections')) };
}

/** The document with --set and --name laid over it. `fixed` are further keys that this command cannot write. */
export function withOverrides(
  document: WorkflowDocument,
  { set = [], name }: DocumentInput,
  fixed: readonly string[] = [],
): WorkflowDocument {
  if (set.length === 0 && name === undefined) return document;
  const keys = set.map((pair) => splitPair(pair, '--set')[0].replace(/\..*/s, ''));
  const ignored = keys.find((key) => exportOnlyKeys.has(key) || fixed.includes(key));
  if (ignored !== undefined) {
    const hint =
      'State has commands of its own, such as `workflows publish`, `unpublish`, `archive` and `transfer`.';
    throw new CliError('usage', `--set cannot change "${ignored}", which n8n keeps itself.`, hint);
  }
  const edited = applySets(structuredClone(document), set, ['name', 'description', 'settings.errorWorkflow']);
  if (keys.includes('tags') && !Array.isArray(edited.tags)) {
    throw new CliError(
      'usage',
      '--set tags needs a JSON list.',
      'Use `n8nctl workflows tags WORKFLOW --add a,b`.',
    );
  }
  const result = toWorkflowDocument(
    { ...edited, ...(name !== undefined && { name }) },
    'The result of --set',
  );
  if (result.name !== document.name) checkWorkflowName(result.name ?? '');
  return result;
}
