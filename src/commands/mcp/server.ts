import './zod-settings.ts';
import { once, setMaxListeners } from 'node:events';
import { PassThrough } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import {
  type CallToolRequest,
  ProtocolError,
  ProtocolErrorCode,
  ResourceNotFoundError,
  Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Session } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { redact, rememberSecret } from '../../core/secrets.ts';
import { largestInputBytes } from '../../core/store/user-files.ts';
import { didYouMean } from '../../core/suggest.ts';
import { shorten } from '../../core/text.ts';
import { version } from '../../core/version.ts';
import { callTool } from './call.ts';
import { instructions, resources } from './resources.ts';
import type { Offer } from './spec.ts';
import { definitionOf, type OfferedTool, offeredTools, whyWithheld } from './tools.ts';

const progressIntervalMs = 1000;
const mostCallsAtOnce = 64;
const lastCallsMs = 3000;

interface Service {
  session: Session;
  offer: Offer;
  tools: readonly OfferedTool[];
  /** The calls that have not ended yet. */
  running: Set<Promise<unknown>>;
  /** Cancels them all. Unlike a call that its client cancels, each still gets a reply. */
  ending: AbortController;
}

const echo = (text: string) => shorten(redact(text), 200);

function findTool(name: string, { tools, offer, session }: Service): OfferedTool {
  const tool = tools.find((candidate) => candidate.name === name);
  if (tool) return tool;
  const names = tools.map((candidate) => candidate.name);
  const advice = whyWithheld(name, offer, session) ?? didYouMean(name, names);
  throw new ProtocolError(ProtocolErrorCode.InvalidParams, `Unknown tool: ${echo(name)}. ${advice}`.trim());
}

async function answerCall({ params }: CallToolRequest, { mcpReq }: ServerContext, service: Service) {
  const tool = findTool(params.name, service);
  if (service.running.size >= mostCallsAtOnce) {
    const message = `${mostCallsAtOnce} calls are running already. Try again when some have ended.`;
    throw new ProtocolError(ProtocolErrorCode.InternalError, message);
  }
  const signal = AbortSignal.any([mcpReq.signal, service.ending.signal]);
  setMaxListeners(0, signal);

  // A steady beat keeps a host from timing out a long run, and MCP wants progress that only ever grows.
  const progressToken = params._meta?.progressToken;
  let progress = 0;
  let message: string | undefined;
  const beat = setInterval(() => {
    if (progressToken === undefined || signal.aborted) return;
    const report = { progressToken, progress: ++progress, message };
    mcpReq.notify({ method: 'notifications/progress', params: report }).catch(() => {});
  }, progressIntervalMs);
  const onProgress = (text: string) => {
    message = echo(text);
  };

  const call = callTool(tool, { args: params.arguments ?? {}, signal, onProgress }, service);
  service.running.add(call);
  return call.finally(() => {
    clearInterval(beat);
    service.running.delete(call);
  });
}

/** Each list comes whole, so no cursor is ever given out. */
const onePage =
  <Page>(page: () => Page) =>
  ({ params }: { params?: { cursor?: string | undefined } | undefined }): Page => {
    if (!params?.cursor) return page();
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, 'Invalid cursor. This list has one page.');
  };

// The SDK's low-level class, since dispatch checks the arguments and no schema needs compiling.
function createServer(service: Service): Server {
  const capabilities = { tools: {}, resources: {} };
  const server = new Server({ name: 'n8nctl', version }, { capabilities, instructions });
  server.setRequestHandler(
    'tools/list',
    onePage(() => ({ tools: service.tools.map(definitionOf) })),
  );
  server.setRequestHandler('tools/call', (request, context) => answerCall(request, context, service));
  server.setRequestHandler(
    'resources/list',
    onePage(() => ({ resources: resources.map(({ read, ...resource }) => resource) })),
  );
  server.setRequestHandler(
    'resources/templates/list',
    onePage(() => ({ resourceTemplates: [] })),
  );
  server.setRequestHandler('resources/read', ({ params: { uri } }) => {
    const resource = resources.find((candidate) => candidate.uri === uri);
    if (!resource) throw new ResourceNotFoundError(echo(uri));
    return { contents: [{ uri, mimeType: resource.mimeType, text: resource.read() }] };
  });
  return server;
}

/** Standard input, whose end waits a little for calls: a script may pipe requests in and then read the replies. */
function patientInput({ running, ending, session }: Service): PassThrough {
  const input = process.stdin.pipe(new PassThrough(), { end: false });
  async function end(): Promise<void> {
    // The last request may lack its line end.
    input.write('\n');
    const patience = setTimeout(() => ending.abort(), session.options.timeoutMs ?? lastCallsMs);
    // The SDK takes a turn to start a call, and another to send its reply.
    await setImmediate();
    await Promise.allSettled(running);
    await setImmediate();
    clearTimeout(patience);
    input.end();
  }
  process.stdin.once('end', end).once('error', end);
  return input;
}

export async function run(offer: Offer, session: Session): Promise<void> {
  const tools = offeredTools(offer, session);
  const service: Service = { session, offer, tools, running: new Set(), ending: new AbortController() };
  rememberSecret(session.env.N8N_API_KEY ?? '');
  if (process.stdin.isTTY) {
    session.ui.note('Waiting for an MCP client on standard input. `n8nctl mcp install` sets up a host.');
  }

  const transport = new StdioServerTransport(patientInput(service), process.stdout, {
    maxBufferSize: largestInputBytes,
  });
  // Each reply that waits for a slow reader adds listeners.
  process.stdout.setMaxListeners(0);
  let isOverflowed = false;
  function onerror({ name, message }: Error): void {
    if (message.startsWith('ReadBuffer exceeded')) isOverflowed = true;
    else
      session.ui.warn(
        name === 'ZodError' ? 'Ignored a line that is not a JSON-RPC 2.0 message.' : echo(message),
      );
  }
  const connection = serveStdio(() => createServer(service), { transport, onerror });
  const interrupted = once(session.signal, 'abort');
  const closed = new Promise<void>((resolve) => {
    const closeServer = transport.onclose;
    transport.onclose = () => {
      closeServer?.();
      resolve();
    };
  });
  await Promise.race([closed, interrupted]);
  // Closing cancels the calls, which may still have a temporary workflow to remove.
  await connection.close();
  await Promise.allSettled(service.running);
  // Exiting would drop the replies that have not been read yet.
  await Promise.race([new Promise((resolve) => process.stdout.write('', resolve)), interrupted]);
  if (isOverflowed) {
    throw new CliError('usage', 'A request is larger than the limit of 64 MiB.', 'Send less in one call.', {
      code: 'too_large',
    });
  }
}
