import type { CallToolResult } from '@modelcontextprotocol/server';
import type { RawInput } from '../../core/command.ts';
import type { Session } from '../../core/context.ts';
import { deepestNesting } from '../../core/documents.ts';
import { CliError, toCliError } from '../../core/errors.ts';
import { nestsDeeperThan } from '../../core/json.ts';
import { shortenedMarker } from '../../core/secrets.ts';
import { gather, isStream } from '../../core/streams.ts';
import type { Ui } from '../../core/surroundings.ts';
import { dispatch } from '../kit/dispatch.ts';
import { readInput } from '../kit/input.ts';
import { compactRows, withoutRepeats } from './compact.ts';
import { fitted, resultBytes } from './parts.ts';
import { replyText } from './shorten.ts';
import { callFields, type OfferedTool, takesColumns } from './tools.ts';
import { forAgents, withheldFlags } from './wording.ts';

const notesBytes = 2000;

export interface Request {
  args: RawInput;
  signal: AbortSignal;
  /** Told what the call is busy with. */
  onProgress(message: string): void;
}

function collectingUi(notes: string[], { onProgress }: Request, server: Ui): Ui {
  const unanswerable = async () => {
    throw new CliError(
      'refused',
      'This needs an answer from a person.',
      'Ask the user to run it in a terminal.',
    );
  };
  return {
    interactive: false,
    note: (text) => void notes.push(text),
    warn: (text) => void notes.push(`Warning: ${text}`),
    debug: server.debug,
    progress(label) {
      onProgress(label);
      return {
        update: onProgress,
        count: (done, total) => onProgress(`${label} ${done}${total ? `/${total}` : ''}`),
        stop() {},
      };
    },
    confirm: unanswerable,
    askSecret: unanswerable,
  };
}

function refuseShortened(args: RawInput): void {
  if (!JSON.stringify(args).includes(shortenedMarker)) return;
  throw new CliError(
    'refused',
    'The arguments hold a shortened view, and saving it would lose the parts left out.',
    'Change a large workflow with n8n_workflows_edit, or put each part back with n8n_mcp_more.',
    { code: 'loss' },
  );
}

async function run(tool: OfferedTool, args: RawInput, session: Session) {
  if (nestsDeeperThan(args, deepestNesting + 1)) {
    throw new CliError('usage', `An argument nests more than ${deepestNesting} levels deep.`, 'Flatten it.');
  }
  // Against the offered fields, since dispatch would also take those that this server withholds.
  const fields = { ...tool.fields, ...callFields };
  const checked = readInput(fields, args, `The arguments are ${Object.keys(tool.fields).join(', ')}.`);
  if (tool.effect !== 'read') refuseShortened(args);
  const { instance, dryRun, ...input }: Record<string, unknown> = args;
  const options = {
    instance: checked.instance ?? (input.allInstances ? undefined : session.options.instance),
    dryRun: session.options.dryRun || checked.dryRun,
    yes: tool.effect === 'destructive',
    timeoutMs: session.options.timeoutMs,
  };
  const isList = takesColumns(tool.spec);
  if (isList) delete input.columns;

  const { result, presenter, exitCode } = await dispatch(tool.spec, input, { ...session, options });
  const value =
    isList && (isStream(result) || Array.isArray(result))
      ? await compactRows(result, presenter.columns, (checked as RawInput).columns as string[] | undefined)
      : withoutRepeats(isStream(result) ? await gather(result) : result, tool.spec.effect !== 'read');
  return { value, isError: exitCode() !== 0 };
}

/** Runs one tool. The first text is the result or the error; a second holds any notes. Both are JSON. */
export async function callTool(
  tool: OfferedTool,
  request: Request,
  server: { session: Session; tools: readonly OfferedTool[] },
): Promise<CallToolResult> {
  const notes: string[] = [];
  const reword = (text: string) => forAgents(text, tool, server.tools);
  const session: Session = {
    ...server.session,
    ui: collectingUi(notes, request, server.session.ui),
    stdin: undefined,
    signal: request.signal,
    confined: true,
  };
  const { value, isError } = await run(tool, request.args, session).catch((thrown) => {
    const error = toCliError(thrown);
    if (error.code === 'internal' && thrown instanceof Error) session.ui.debug(thrown.stack ?? '');
    return {
      value: {
        error: error
          .retold(reword(error.message), reword(error.hint) + withheldFlags(error.hint, tool))
          .toJSON(),
      },
      isError: true,
    };
  });
  const shown = [fitted(value, resultBytes)];
  if (notes.length > 0) shown.push(fitted({ notes: notes.map(reword) }, notesBytes));
  return { content: shown.map((item) => ({ type: 'text', text: replyText(item) })), isError };
}
