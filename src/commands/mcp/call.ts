import type { CallToolResult } from '@modelcontextprotocol/server';
import type { RawInput } from '../../core/command.ts';
import type { Session } from '../../core/context.ts';
import { CliError, toCliError } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { shortenedMarker } from '../../core/secrets.ts';
import { gather, isStream } from '../../core/streams.ts';
import type { Ui } from '../../core/surroundings.ts';
import { toolName } from '../../guard/tools.ts';
import { dispatch, type Outcome } from '../kit/dispatch.ts';
import { readInput } from '../kit/input.ts';
import { chooseColumns, project } from '../kit/render/columns.ts';
import { fitted, resultBytes } from './parts.ts';
import { replyText } from './shorten.ts';
import { type OfferedTool, withArgumentNames } from './tools.ts';

const notesBytes = 2000;

export interface Request {
  args: RawInput;
  signal: AbortSignal;
  /** Told what the call is busy with. */
  onProgress(message: string): void;
}

function collectingUi(notes: string[], { onProgress }: Request, server: Ui): Ui {
  const unanswerable = async () => {
    throw new CliError('refused', 'This needs an answer from a person.', 'Ask the user to run it in a terminal.');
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

/** A list as its table shows it: n8n lists whole workflows, of which a reply could hold only a few. */
async function compactRows({ result, presenter }: Outcome, asked: string[] | undefined): Promise<unknown> {
  if (!isStream(result) && !Array.isArray(result)) return result;
  const rows = await gather<unknown>(result);
  if (asked?.includes('*') || !(asked?.length || presenter.columns)) return rows;
  const columns = chooseColumns(rows, presenter.columns, asked);
  return rows.map((row) => (isObject(row) ? project(row, columns) : row));
}

async function run(tool: OfferedTool, args: RawInput, session: Session) {
  // Against the offered fields, since dispatch would also take those that this server withholds.
  const checked = readInput(tool.fields, args, `The arguments are ${Object.keys(tool.fields).join(', ')}.`);
  if (tool.effect !== 'read') refuseShortened(args);
  const { instance, dryRun, columns, ...input } = args;
  const options = {
    timeoutMs: session.options.timeoutMs,
    instance: input.allInstances ? undefined : session.options.instance,
    ...(checked.instance !== undefined && { instance: String(instance) }),
    dryRun: session.options.dryRun || dryRun === true,
    yes: tool.effect === 'destructive',
  };
  const outcome = await dispatch(tool.spec, input, { ...session, options });
  const { result } = outcome;
  const value = tool.fields.columns
    ? await compactRows(outcome, checked.columns as string[] | undefined)
    : await (isStream(result) ? gather(result) : result);
  return { value, isError: outcome.exitCode() !== 0 };
}

/** Advice written for the command line, in terms of this server's tools. */
function forAgents(text: string, tool: OfferedTool, tools: readonly OfferedTool[]): string {
  return withArgumentNames(text, tool.fields).replace(/`n8nctl ([a-z-]+) ([a-z-]+)/g, (command, noun, verb) => {
    const name = toolName({ ...tool.spec, path: [noun, verb] });
    return tools.some((offered) => offered.name === name) ? `\`${name}` : command;
  });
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
    return { value: { error: error.retold(reword(error.message), reword(error.hint)).toJSON() }, isError: true };
  });
  const shown = [fitted(value, resultBytes)];
  if (notes.length > 0) shown.push(fitted({ notes: notes.map(reword) }, notesBytes));
  return { content: shown.map((item) => ({ type: 'text', text: replyText(item) })), isError };
}
