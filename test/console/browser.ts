import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';

const quiet = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** Chromium for the surrounding file, from PATH or N8NCTL_TEST_CHROMIUM. Gives the function that opens a tab. */
export function useChromium() {
  const running = {};
  beforeAll(async () => {
    const executablePath =
      process.env.N8NCTL_TEST_CHROMIUM ?? execFileSync('sh', ['-c', 'command -v chromium']).toString().trim();
    running.browser = await chromium.launch({ executablePath, args: quiet });
  });
  afterAll(() => running.browser?.close());

  /** The test fails on a script error, an alert, a breach of the policy, or a request to another origin. */
  return async function open(url, options = {}) {
    const page = await running.browser.newPage(options);
    const faults = [];
    page.setDefaultTimeout(90_000);
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('dialog', (dialog) => faults.push(`dialog: ${dialog.message()}`));
    page.on(
      'console',
      (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()),
    );
    page.on('request', (request) => {
      const { origin, protocol } = new URL(request.url());
      if (protocol !== 'data:' && origin !== new URL(url).origin) faults.push(request.url());
    });
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}
