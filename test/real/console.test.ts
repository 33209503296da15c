import { execFileSync } from 'node:child_process';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { useChromium } from '../console/browser.ts';
import { patience, startConsole } from '../console/support.ts';
import { createUser } from '../support/cli.ts';
import { newest, useN8n } from '../support/n8n.ts';
import { serve, stubKey } from '../support/stub.ts';
import { chain, set, stopWith, webhook } from '../support/workflows.ts';

const markup = '<img src=x onerror=alert(1)></text><script>alert(2)</script>&amp;';
const n8n = useN8n(newest);
const open = useChromium();

const rowOf = (page, text) => page.getByRole('row').filter({ hasText: text });
const press = (scope, name) => scope.getByRole('button', { name, exact: true }).click();
const see = (scope, text) => scope.getByText(text).first().waitFor();

/** Presses Tab until the control with this name has the focus. */
async function tabTo(page, name) {
  for (let presses = 0; presses < 60; presses++) {
    await page.keyboard.press('Tab');
    if (
      name ===
      (await page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent))
    )
      return;
  }
  throw new Error(`Tab never reached "${name}"`);
}

/** Each node of an SVG, as the browser's own XML parser reads it. */
async function nodesOf(svgUrl) {
  const page = await open(svgUrl);
  expect(await page.locator('parsererror, script, img').count()).toBe(0);
  return page.$$eval('.node', (nodes) =>
    nodes.map((node) => [node.classList[1], node.querySelector('title').textContent]),
  );
}

describe('instances', () => {
  async function fresh() {
    const user = createUser();
    const web = await startConsole(user);
    onTestFinished(web.stop);
    return { user, web };
  }

  test('are added and tested by keyboard alone, and appear in `instances list`', async () => {
    const { user, web } = await fresh();
    const page = await open(web.url);
    const replies = [];
    page.on('response', (response) => replies.push(response.text()));
    await see(page, 'No instances yet');

    await tabTo(page, 'Add instance');
    await page.keyboard.press('Enter');
    for (const text of ['prod', n8n.url, n8n.key, markup]) {
      await page.keyboard.insertText(text);
      await page.keyboard.press('Tab');
    }
    await page.keyboard.press('Enter');
    await see(rowOf(page, 'prod'), `****${n8n.key.slice(-4)}`);
    await see(page, markup);
    await tabTo(page, 'Test prod');
    await page.keyboard.press('Enter');
    await see(page, /^\d+ ms$/);
    await see(page, `n8n ${newest}`);

    expect(await user.json(['instances', 'list'])).toMatchObject([
      { alias: 'prod', url: n8n.url, description: markup },
    ]);
    expect([await page.content(), ...(await Promise.all(replies))].join()).not.toContain(n8n.key);
  });

  test('are edited, made the default and removed, and a failed test gives the cause', async () => {
    const { user, web } = await fresh();
    await user.register('prod', n8n);
    await user.register('stale', { url: n8n.url, key: 'a-key-that-was-revoked' });
    const page = await open(web.url);

    await press(page, 'Test stale');
    const { error } = await user.run(['instances', 'test', 'stale', '-o', 'json']);
    await see(rowOf(page, 'stale'), error.message);

    await press(page, 'Edit prod');
    const hooks = page.getByLabel('Webhook base URL');
    await hooks.fill(`${n8n.url}/hooks`);
    await press(page, 'Save');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await page.reload();
    await press(page, 'Edit prod');
    await page.getByLabel('URL', { exact: true }).fill(`${n8n.url}/moved`);
    await see(page, 'A new URL needs the key again, and drops the webhook base URL');
    expect(await hooks.inputValue()).toBe('');
    expect(await page.getByLabel('API key').evaluate((input) => input.validity.valueMissing)).toBe(true);
    await page.getByLabel('URL', { exact: true }).fill(n8n.url);
    expect(await hooks.inputValue()).toBe(`${n8n.url}/hooks`);
    await page.getByLabel('Policy').selectOption('read-only');
    await press(page, 'Save');
    await see(rowOf(page, 'prod'), 'read-only');
    expect(await user.json(['instances', 'test', 'prod'])).toMatchObject({ ok: true });

    await press(page, 'Make default stale');
    await see(rowOf(page, 'stale'), /^default$/);
    await press(page, 'Remove prod');
    await press(page.getByRole('dialog'), 'Remove');
    await rowOf(page, 'prod').waitFor({ state: 'detached' });
    expect(await user.json(['instances', 'list'])).toMatchObject([{ alias: 'stale', default: true }]);
  });
});

describe('with a workflow that fails', () => {
  const user = createUser();
  const steps = [
    webhook('console-orders'),
    set(markup, { total: '7' }),
    stopWith('Charge', `No funds ${markup}`),
    set('Thank', {}),
  ];
  const workflow = chain(`Orders ${markup}`, steps);
  const config = user.write('triggers.yaml', {
    sources: [
      { id: 'echo', kind: 'procedure', command: 'cat' },
      { id: 'slow', kind: 'procedure', command: 'until [ -e go ]; do sleep 0.05; done; echo finished' },
      {
        id: 'orders',
        kind: 'schedule',
        cron: '0 0 1 1 *',
        sink: { kind: 'workflow', instance: 'prod', workflow: workflow.name },
      },
    ],
  });
  const web = {};
  const failed = {};
  const expectedNodes = [
    ['success', expect.stringContaining('Webhook')],
    ['success', expect.stringContaining(markup)],
    ['error', expect.stringContaining(`No funds ${markup}`)],
    ['skipped', expect.stringContaining('Thank')],
  ];
  const drawnIn = async (page) =>
    nodesOf(await page.getByRole('dialog').getByRole('img').getAttribute('src'));

  beforeAll(async () => {
    await user.register('prod', n8n);
    await user.json(['workflows', 'create', '--file', user.write('orders.json', workflow), '--publish']);
    Object.assign(failed, (await user.run(['workflows', 'run', workflow.name, '-o', 'json'])).json);
    Object.assign(web, await startConsole(user, '--config', config));
  });
  afterAll(() => web.stop?.());

  test('Run now makes a run appear, which ends before our eyes', async () => {
    const page = await open(`${web.url}#triggers`);
    const runs = page.getByRole('table', { name: 'runs' });
    await see(page, 'No runs yet');
    await tabTo(page, 'Run now slow');
    await page.keyboard.press('Enter');
    await see(rowOf(runs, 'slow'), 'running');
    user.write('go', '');
    await see(rowOf(runs, 'slow'), 'succeeded');
    expect(await page.evaluate(() => document.activeElement.ariaLabel)).toBe('Run now slow');

    const [{ id }] = await user.json(['trigger', 'history', 'slow', '--config', config]);
    await tabTo(page, `Run ${id}`);
    await page.keyboard.press('Enter');
    await see(page.getByRole('dialog'), 'finished');
    await page.keyboard.press('Escape');
    expect(await page.evaluate(() => document.activeElement.ariaLabel)).toBe(`Run ${id}`);
  });

  test('a run from another process appears, can be filtered for, and its markup stays text', async () => {
    const page = await open(`${web.url}#triggers`);
    const runs = page.getByRole('table', { name: 'runs' });
    await page.getByRole('table', { name: 'sources' }).waitFor();
    const fire = (payload) =>
      user.json(['trigger', 'run', 'echo', '--payload', JSON.stringify(payload), '--config', config]);
    await fire({ note: 'plain' });
    const { id } = await fire({ note: markup });
    await see(runs, markup);

    await page.getByLabel('Search runs').fill('ONERROR');
    expect(await runs.getByRole('button').allTextContents()).toEqual([id]);
    await press(page, `Run ${id}`);
    await see(page.getByRole('dialog'), `"note": "${markup}"`);
    expect(await page.locator('img').count()).toBe(0);
    await page.keyboard.press('Escape');
    await page.getByLabel('Filter by status').selectOption('interrupted');
    await see(page, 'No run matches');
  });

  test('a source is paused and resumed', async () => {
    const page = await open(`${web.url}#triggers`);
    const isPaused = async () => (await user.json(['trigger', 'list', '--config', config]))[0].paused;
    await press(page, 'Pause echo');
    await see(page.getByRole('table', { name: 'sources' }), 'paused');
    expect(await isPaused()).toBe(true);
    await press(page, 'Resume echo');
    await expect.poll(isPaused, patience).toBe(false);
  });

  test('older runs load on request, a skipped one is retried, and a paused source runs only when confirmed', async () => {
    const page = await open(`${web.url}#triggers`);
    const runs = page.getByRole('table', { name: 'runs' });
    const newestRun = async () => (await web.send('GET', '/state?limit=1')).json.runs[0];
    user.write('go', '');
    await press(page, 'Pause all');
    await see(page, 'Resume all');
    for (let sent = 0; sent < 200; sent++) await web.send('POST', '/run/echo', { body: { sent } });
    const skipped = await newestRun();
    await see(runs, skipped.id);
    expect(await runs.locator('button').count()).toBe(200);
    await press(page, 'Run now slow');
    await press(page, 'Run anyway');
    await expect.poll(newestRun, patience).toMatchObject({ source: 'slow', status: 'succeeded' });
    await press(page, 'Show older runs');
    await runs.locator('button').nth(200).waitFor();

    await press(page, 'Resume all');
    await see(page, 'Pause all');
    await press(page, `Run ${skipped.id}`);
    await press(page, 'Retry');
    await expect.poll(newestRun, patience).toMatchObject({ retryOf: skipped.id, status: 'succeeded' });
  });

  test('a run of a workflow shows its execution on the graph', async () => {
    const page = await open(`${web.url}#triggers`);
    await press(page, 'Run now orders');
    await rowOf(page.getByRole('table', { name: 'runs' }), 'No funds').click();
    expect(await drawnIn(page)).toEqual(expectedNodes);
  });

  test('a finding of health leads to the failing node, beside an instance that is down', async () => {
    const down = await serve((request) => request.socket.destroy());
    onTestFinished(down.close);
    await user.register('down', { url: down.url, key: stubKey });
    const page = await open(`${web.url}#health`);
    await see(page.getByRole('region', { name: 'down' }), 'not checked');
    await rowOf(page.getByRole('region', { name: 'prod' }), `No funds ${markup}`)
      .getByRole('button')
      .click();
    expect(await drawnIn(page)).toEqual(expectedNodes);
  });

  test.each(['instances', 'triggers', 'health'])('%s fits a phone', async (name) => {
    const page = await open(`${web.url}#${name}`, { viewport: { width: 360, height: 740 } });
    await page.getByRole('table').first().waitFor();
    const cutOff = (controls) =>
      controls.filter((control) => control.getBoundingClientRect().right > 360).length;
    expect(await page.$$eval('a, button, input, select, td', cutOff)).toBe(0);
  });

  test('`workflows graph` draws the same, and Graphviz reads its DOT', async () => {
    const graph = async (...args) => (await user.run(['workflows', 'graph', workflow.name, ...args])).stdout;
    const coloured = await graph('--execution', failed.executionId, '-o', 'svg');
    expect(await nodesOf(`data:image/svg+xml,${encodeURIComponent(coloured)}`)).toEqual(expectedNodes);
    expect(await graph()).toContain(`● ${markup}  set\n● Charge  stopAndError\n`);

    const { objects, edges } = JSON.parse(
      execFileSync('dot', ['-Tjson'], { input: await graph('-o', 'dot') }),
    );
    expect(objects.map(({ _ldraw_ }) => _ldraw_.find(({ op }) => op === 'T').text)).toEqual(
      steps.map(({ name }) => name),
    );
    expect(edges).toHaveLength(3);
  });

  test('`workflows graph` tells the draft, the live version and the one that ran apart', async () => {
    const graph = (...args) => user.run(['workflows', 'graph', ...args, '-o', 'json']);
    const sizeOf = async (...args) => (await graph(...args)).json.nodes.length;
    await user.json([
      'workflows',
      'update',
      workflow.name,
      '--data',
      JSON.stringify(chain(workflow.name, steps.slice(0, 2))),
    ]);
    expect(await sizeOf(workflow.name)).toBe(2);
    expect(await sizeOf(workflow.name, '--live')).toBe(4);
    expect(await sizeOf('--execution', failed.executionId)).toBe(4);

    const page = await open(`${web.url}#health`);
    await rowOf(page, 'draft').click();
    expect(await drawnIn(page)).toHaveLength(2);

    await n8n.api('POST', '/workflows', chain('Another', [set('Alone', {})]));
    expect((await graph('Another', '--execution', failed.executionId)).error.message).toContain(
      'is not one of "Another"',
    );
  });

  test('the page says so when the console has stopped', async () => {
    const second = await startConsole(user, '--config', config);
    const page = await open(`${second.url}#triggers`);
    await page.getByRole('table', { name: 'sources' }).waitFor();
    await second.stop();
    await see(page, 'The console is not running.');
  });
});
