// node hosts-bridge.mjs '{"PORT":"SOCKET"}' PROGRAM ARGS...
// Runs inside a network namespace, and joins ports of its loopback to the test's servers outside.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

const [sockets, program, ...args] = process.argv.slice(2);

for (const [port, socket] of Object.entries(JSON.parse(sockets))) {
  const server = createServer((client) => pipeline(client, connect(socket), client, () => {}));
  await once(server.listen(Number(port), '127.0.0.1'), 'listening');
}
spawn(program, args, { stdio: 'inherit' }).on('exit', (code) => process.exit(code ?? 1));
