import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { readBody } from '../../core/body.ts';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { toDot, toMermaid } from '../../core/graph/diagrams.ts';
import { toOutline } from '../../core/graph/outline.ts';
import { type Picture, pictureOf, pictureOfExecution } from '../../core/graph/picture.ts';
import { toSvg } from '../../core/graph/svg.ts';
import { inputName } from '../../core/store/user-files.ts';
import { toWorkflowDocument } from '../../core/workflows/document.ts';

interface Input {
  workflow: string | undefined;
  execution: string | undefined;
  live: boolean | undefined;
}

/** A bare word is never a file, so that an id or a name means the same in every folder. */
const namesFile = (text: string, ctx: Context) =>
  text === '-' ||
  /\.(json|ya?ml)$/i.test(text) ||
  (/[./\\]/.test(text) && existsSync(resolve(ctx.cwd, text)));

async function ofFile(file: string, ctx: Context): Promise<Picture> {
  const document = toWorkflowDocument(await readBody({ file }, ctx), inputName(file));
  return pictureOf(document.name || basename(inputName(file)), document);
}

async function stored(workflow: string, live: boolean | undefined, ctx: Context) {
  return (await import('../workflows/get.ts')).run({ workflow, live }, ctx);
}

async function ofExecution(id: string, reference: string | undefined, ctx: Context): Promise<Picture> {
  const { getSettledExecution } = await import('../../core/executions/fetch.ts');
  const execution = await getSettledExecution(await ctx.n8n(), id);
  const { workflowId, workflowData } = execution;
  const needsLookUp = reference !== undefined && reference !== workflowId && reference !== workflowData?.name;
  if (needsLookUp && (await stored(reference, false, ctx)).id !== workflowId) {
    const hint = 'Leave the workflow out: an execution holds its own.';
    throw new CliError('usage', `Execution ${id} is not one of "${reference}".`, hint);
  }
  return pictureOfExecution(execution);
}

export async function run({ workflow, execution, live }: Input, ctx: Context): Promise<Picture> {
  const isFile = workflow !== undefined && namesFile(workflow, ctx);
  const versions = [isFile && 'A file', execution !== undefined && '--execution', live && '--live'].filter(
    Boolean,
  );
  if (versions.length > 1) {
    throw new CliError('usage', `${versions.join(' and ')} each name a version to draw.`, 'Give only one.');
  }
  if (execution !== undefined) return ofExecution(execution, workflow, ctx);
  if (workflow === undefined) {
    throw new CliError(
      'usage',
      'There is nothing to draw.',
      'Name a workflow or a file, or give --execution ID.',
    );
  }
  if (isFile) return ofFile(workflow, ctx);
  const found = await stored(workflow, live, ctx);
  return pictureOf(found.name, found);
}

export const view = toOutline;
export const formats = { svg: (picture: Picture) => toSvg(picture), mermaid: toMermaid, dot: toDot };
