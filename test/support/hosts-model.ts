import { setTimeout } from 'node:timers/promises';
import { serve } from './stub.ts';

const named = (events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
const textOf = (content) => (typeof content === 'string' ? content : JSON.stringify(content));

/** For each API: the results that a request carries, as [call id, text], and the events of a reply. */
const protocols = {
  '/v1/messages': {
    results: ({ messages }) =>
      messages
        .flatMap(({ content }) => content)
        .filter(({ type }) => type === 'tool_result')
        .map((block) => [block.tool_use_id, textOf(block.content)]),
    events(id, call, { model }) {
      const usage = { input_tokens: 1, output_tokens: 1 };
      const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage };
      const block = call ? { type: 'tool_use', id, name: call.name, input: {} } : { type: 'text', text: '' };
      const delta = call
        ? { type: 'input_json_delta', partial_json: JSON.stringify(call.input) }
        : { type: 'text_delta', text: 'done' };
      return named([
        { type: 'message_start', message },
        { type: 'content_block_start', index: 0, content_block: block },
        { type: 'content_block_delta', index: 0, delta },
        { type: 'content_block_stop', index: 0 },
        { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage },
        { type: 'message_stop' },
      ]);
    },
  },
  '/v1/responses': {
    results: ({ input }) =>
      input
        .filter(({ type }) => /_call_output$/.test(type))
        .map((item) => [item.call_id, textOf(item.output)]),
    events(id, call) {
      const { name, namespace, input, text } = call ?? {};
      const form = text
        ? { type: 'custom_tool_call', input: text }
        : { type: 'function_call', arguments: JSON.stringify(input) };
      const item = call
        ? { ...form, call_id: id, name, namespace }
        : { type: 'message', role: 'assistant', id, content: [{ type: 'output_text', text: 'done' }] };
      return named([
        { type: 'response.created', response: { id } },
        { type: 'response.output_item.done', item },
        { type: 'response.completed', response: { id } },
      ]);
    },
  },
  '/v1/chat/completions': {
    results: ({ messages }) =>
      messages.filter(({ role }) => role === 'tool').map((item) => [item.tool_call_id, textOf(item.content)]),
    events(id, call) {
      const chunk = (delta, reason) =>
        JSON.stringify({
          id,
          object: 'chat.completion.chunk',
          choices: [{ index: 0, delta, finish_reason: reason }],
        });
      const invocation = call && { name: call.name, arguments: JSON.stringify(call.input) };
      const delta = call
        ? { tool_calls: [{ index: 0, id, type: 'function', function: invocation }] }
        : { content: 'done' };
      const lines = [
        chunk({ role: 'assistant', ...delta }, null),
        chunk({}, call ? 'tool_calls' : 'stop'),
        '[DONE]',
      ];
      return lines.map((line) => `data: ${line}\n\n`);
    },
  },
};

/**
 * A model that makes the given tool calls ({ name, namespace, input }), one a turn, and then says "done".
 * A free-form tool of Codex takes `text` in place of `input`.
 * A call with `repeatWhile` is made again for as long as its result matches that pattern.
 * `requests` holds every request body, and `results[n]` what the host told it of call n.
 */
export async function scriptedModel(calls) {
  const model = { requests: [], results: [], current: -1 };
  const server = await serve(async (request, response) => {
    const protocol = protocols[new URL(request.url, 'http://model').pathname];
    if (!protocol || request.method !== 'POST') return response.writeHead(404).end();
    const body = JSON.parse(request.text);
    model.requests.push(body);
    for (const [id, text] of protocol.results(body)) model.results[Number(id.split('_')[1])] = text;

    // Hosts also ask for titles and summaries, and offer no tools when they do.
    const isTurn = body.tools?.length > 0;
    const isRepeat = isTurn && calls[model.current]?.repeatWhile?.test(model.results[model.current]);
    if (isRepeat) await setTimeout(500);
    else if (isTurn) model.current = model.results.length;
    const id = `call_${model.current}_${model.requests.length}`;
    const events = protocol.events(id, isTurn ? calls[model.current] : undefined, body);
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.join(''));
  });
  return Object.assign(model, server);
}
