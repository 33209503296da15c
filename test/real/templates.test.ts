import { describe, expect, onTestFinished, test } from 'vitest';
import { createUser } from '../support/cli.ts';
import { oldest, useN8n, versions } from '../support/n8n.ts';
import { createStub, reply, serve } from '../support/stub.ts';
import { chain, stopWith, webhook } from '../support/workflows.ts';

const patiently = { timeout: 90_000, interval: 100 };

describe.each(versions)('templates on n8n %s', (version) => {
  const n8n = useN8n(version);
  const user = () => createUser(n8n.env);
  const post = (path, body) =>
    fetch(`${n8n.url}/webhook/${path}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });

  /** Publishes the template after `setUp` has changed its nodes, which it gets by name. */
  async function publish(name, setUp, flags = ['--publish']) {
    const workflow = await user().json(['templates', 'get', name]);
    setUp(Object.fromEntries(workflow.nodes.map((node) => [node.name, node])));
    return user().json(['workflows', 'create', '--data', JSON.stringify(workflow), ...flags]);
  }

  test('lead-capture accepts a lead, and rejects one without an email', async () => {
    const { id } = await user().json(['workflows', 'create', '--template', 'lead-capture', '--publish']);
    const lead = JSON.stringify({ name: 'Ada', email: ' ADA@example.com' });
    expect(await user().json(['workflows', 'run', id, '--data', lead])).toMatchObject({
      status: 'success',
      response: { status: 200, body: { accepted: true, lead: { name: 'Ada', email: 'ada@example.com' } } },
    });
    const rejected = await post('lead-capture', { name: 'Ada' });
    expect([rejected.status, (await rejected.json()).accepted]).toEqual([400, false]);
  });

  test('scheduled-sync copies each record', async () => {
    const stored = new Map();
    const records = [
      { id: 'a/1', name: 'One' },
      { id: 2, name: 'Two' },
    ];
    // The schedule goes on firing until it is unpublished, so the number of requests is open.
    const api = await serve((request, response) => {
      if (request.method === 'PUT') stored.set(request.url, JSON.parse(request.text));
      reply(200, request.method === 'PUT' ? {} : records)(request, response);
    });
    onTestFinished(api.close);
    const { id } = await publish('scheduled-sync', (nodes) => {
      nodes['Every hour'].parameters.rule.interval = [{ field: 'seconds', secondsInterval: 2 }];
      for (const { parameters } of [nodes['Fetch records'], nodes['Store record']]) {
        parameters.url = parameters.url.replace(/https:\/\/\w+\.example\.com/, api.url);
      }
    });
    await expect
      .poll(() => Object.fromEntries(stored), patiently)
      .toEqual({
        '/records/a%2F1': { externalId: 'a/1', name: 'One' },
        '/records/2': { externalId: '2', name: 'Two' },
      });
    await n8n.api('POST', `/workflows/${id}/deactivate`);
  });

  test('error-notification reports the failure of another workflow', async () => {
    const chat = (await createStub()).on('POST /hook', {});
    const setUp = (nodes) => {
      nodes.Notify.parameters.url = `${chat.url}/hook`;
    };
    // n8n 1 runs an error workflow as it is saved, and refuses to publish one.
    const handler = await publish('error-notification', setUp, version === oldest ? [] : ['--publish']);
    const failing = chain('Orders', [webhook('orders'), stopWith('Stop', 'Out of stock')], {
      errorWorkflow: handler.id,
    });
    await user().json(['workflows', 'create', '--data', JSON.stringify(failing), '--publish']);
    await post('orders', {});
    await expect.poll(() => chat.requests.length, patiently).toBe(1);
    expect(JSON.parse(chat.requests[0].text)).toEqual({
      text: 'Orders failed: Out of stock',
      link: expect.stringContaining('/executions/'),
    });
  });

  test('ai-chat answers, and remembers the session', async () => {
    const message = { role: 'assistant', content: 'Hello, Ada.' };
    const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
    const answer = (request, response) => {
      const choices = [{ index: 0, message, delta: message, finish_reason: 'stop' }];
      const completion = { id: 'c', model: 'gpt-4.1-mini', choices, usage };
      const events = `data: ${JSON.stringify(completion)}\n\ndata: [DONE]\n\n`;
      const isStream = JSON.parse(request.text).stream;
      (isStream ? reply(200, events, { 'content-type': 'text/event-stream' }) : reply(200, completion))(
        request,
        response,
      );
    };
    const model = (await createStub()).on('POST /v1/chat/completions', answer, { times: 2 });
    const data = { apiKey: 'stub', url: `${model.url}/v1`, header: false };
    const { id, name } = await n8n.api('POST', '/credentials', { name: 'Model', type: 'openAiApi', data });
    await publish('ai-chat', (nodes) => {
      nodes.Model.credentials = { openAiApi: { id, name } };
    });

    for (const text of ['I am Ada.', 'Who am I?']) {
      const response = await post('ai-chat', { message: text, sessionId: 's1' });
      expect(await response.json()).toEqual({ output: 'Hello, Ada.' });
    }
    const { messages } = JSON.parse(model.requests[1].text);
    expect(messages.slice(1).map(({ content }) => content)).toEqual([
      'I am Ada.',
      'Hello, Ada.',
      'Who am I?',
    ]);
  });
});
