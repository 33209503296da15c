import { applySets, readBody } from '../../core/body.ts';
import type { Context } from '../../core/context.ts';
import { withSideFiles } from '../../core/gitops/side-files.ts';
import { inputName } from '../../core/store/user-files.ts';
import { toWorkflowDocument } from '../../core/workflows/document.ts';
import type { WorkflowDocument } from '../../core/workflows/types.ts';

export interface DocumentInput {
  file: string | undefined;
  data: string | undefined;
  set: string[] | undefined;
  name: string | undefined;
}

const sourceOf = ({ file }: DocumentInput): string => (file === undefined ? '--data' : inputName(file));

/** The workflow that --file or --data gives, if either is given. */
export async function readDocument(
  input: DocumentInput,
  ctx: Context,
): Promise<WorkflowDocument | undefined> {
  const value = await readBody({ file: input.file, data: input.data }, ctx);
  if (value === undefined) return undefined;
  return withSideFiles(ctx, toWorkflowDocument(value, sourceOf(input)), input.file ?? '-');
}

/** The document with --set and --name laid over it. */
export function withOverrides(
  document: WorkflowDocument,
  { set = [], name }: DocumentInput,
): WorkflowDocument {
  const edited = applySets(structuredClone(document), set, ['name', 'description', 'settings.errorWorkflow']);
  return toWorkflowDocument({ ...edited, ...(name !== undefined && { name }) }, 'The result of --set');
}
