// Starts a scratch n8n, deploys a template, runs it and prints the result of each node.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const launcher = join(import.meta.dirname, '../bin/n8nctl.cjs');
// A home of its own, so that no instance of yours is touched.
const home = mkdtempSync(join(tmpdir(), 'n8nctl-demo-'));
const env = { ...process.env, N8NCTL_HOME: home, N8NCTL_INSTANCE: 'sandbox', N8NCTL_OUTPUT: 'table' };

function n8nctl(...args) {
  console.log(`\n$ n8nctl ${args.map((word) => (/[ "]/.test(word) ? `'${word}'` : word)).join(' ')}`);
  return spawnSync(process.execPath, [launcher, ...args], { env, stdio: 'inherit' }).status === 0;
}

// Ctrl-C reaches the running command, and the sandbox is still taken down.
process.on('SIGINT', () => {});

const succeeded =
  n8nctl('sandbox', 'up') &&
  n8nctl('workflows', 'create', '--template', 'lead-capture', '--publish') &&
  n8nctl('workflows', 'run', 'Lead capture', '--data', '{"name":"Ada","email":"ada@example.com"}');

n8nctl('sandbox', 'down');
rmSync(home, { recursive: true, force: true });
process.exitCode = succeeded ? 0 : 1;
