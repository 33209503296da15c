// Needs Debian's webhook and wrk: see .ci/setup/trigger.sh.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { stringify } from 'yaml';
import { afterSuite, bareNode, cleanEnv, compare, n8nctl, scratch, target } from '../harness.mjs';

const exec = promisify(execFile);
const token = 'bench-token-0123456789';
const yearly = { cron: '0 3 29 2 *', timezone: 'Europe/Berlin' };

// Every delivery has its own id, so each is also checked for repeats and remembered.
const wrkScript = `
local serial, prefix = 0, os.time() .. "-"
local headers = { ["content-type"] = "application/json", ["x-trigger-token"] = "${token}" }
request = function()
  serial = serial + 1
  return wrk.format("POST", nil, headers, '{"id":"' .. prefix .. serial .. '","ref":"refs/heads/main"}')
end`;

/** Gives the replies a second that were not errors. The hub has one such status, 202. */
async function load(url, seconds) {
  const script = join(scratch(), 'post.lua');
  writeFileSync(script, wrkScript);
  const { stdout } = await exec('wrk', ['-t1', '-c64', `-d${seconds}s`, '-s', script, url]);
  const [, all, took] = /(\d+) requests in ([\d.]+)s/.exec(stdout);
  return (all - (/Non-2xx or 3xx responses: (\d+)/.exec(stdout)?.[1] ?? 0)) / took;
}

function background(argv, options) {
  const child = spawn(argv[0], argv.slice(1), { stdio: 'ignore', ...options });
  const ended = once(child, 'exit');
  const stop = () => {
    child.kill();
    return ended;
  };
  afterSuite(stop);
  return { pid: child.pid, stop };
}

async function until(check) {
  for (const deadline = Date.now() + 180_000; Date.now() < deadline; await sleep(200)) {
    const result = await check().catch(() => undefined);
    if (result) return result;
  }
  throw new Error('Timed out');
}

async function listen(handle) {
  const server = createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, port: server.address().port };
}

function createHub(settings, hook) {
  const env = cleanEnv();
  const file = join(scratch(), 'triggers.yaml');
  const schedules = Array.from({ length: 10 }, (_, n) => ({
    id: `s${n}`,
    kind: 'procedure',
    command: 'true',
    ...yearly,
  }));
  const sources = [{ id: 'in', kind: 'webhook', token, overlap: 'allow', ...hook }, ...schedules];
  writeFileSync(file, stringify({ ...settings, sources }));
  const argv = (...args) => [...n8nctl, 'trigger', ...args, '--config', file];
  async function status() {
    const [program, ...args] = argv('status', '-o', 'json');
    return JSON.parse((await exec(program, args, { env })).stdout);
  }
  return {
    file,
    status,
    command: (name, ...args) => ({ name, argv: argv(...args), env }),
    async serve() {
      const daemon = background(argv('serve', '--listen', '0'), { env });
      return { ...daemon, url: `${await until(async () => (await status()).daemons[0].url)}/hook/in` };
    },
  };
}

const memoryMb = (pid, field) =>
  Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
const report = (name, figure, unit) =>
  console.log(`  ${name.padEnd(60)} ${figure.toFixed(0).padStart(8)} ${unit}`);

/** Debian's webhook answers before it runs the command, unless `waits`. It records nothing. */
async function peerRate(command, waits) {
  const { server, port } = await listen();
  await new Promise((closed) => server.close(closed));
  const file = join(scratch(), 'hooks.json');
  const [program, ...args] = command;
  const hook = {
    id: 'in',
    'execute-command': program,
    'pass-arguments-to-command': args.map((name) => ({ source: 'string', name })),
    'include-command-output-in-response': waits,
  };
  writeFileSync(file, JSON.stringify([hook]));
  const peer = background(['webhook', '-hooks', file, '-ip', '127.0.0.1', '-port', String(port)], {
    env: cleanEnv(),
  });
  await until(() => fetch(`http://127.0.0.1:${port}`));
  const rate = await load(`http://127.0.0.1:${port}/hooks/in`, 5);
  await peer.stop();
  return rate;
}

async function httpSink() {
  const { server, port } = await listen((request, response) => request.resume() && response.end());
  afterSuite(() => server.close());
  return { kind: 'http', url: `http://127.0.0.1:${port}` };
}

async function flood(name, hub) {
  const daemon = await hub.serve();
  const rounds = [];
  for (const seconds of [10, 20, 30]) {
    const [rate, mb] = [await load(daemon.url, 10), memoryMb(daemon.pid, 'VmRSS')];
    rounds.push({ rate, mb });
    report(`n8nctl, ${name}, to ${seconds} s: ${mb.toFixed(0)} MB`, rate, 'replies/s');
  }
  const peakMb = memoryMb(daemon.pid, 'VmHWM');
  await daemon.stop();
  return { rate: Math.min(...rounds.map(({ rate }) => rate)), peakMb, growth: rounds[2].mb / rounds[0].mb };
}

async function intake() {
  console.log('\nIntake: 64 connections; n8nctl answers after an fsync, and runs deliveries meanwhile');
  const peer = await peerRate(['/bin/true'], false);
  report('webhook, /bin/true, storing nothing', peer, 'replies/s');
  const sink = { kind: 'procedure', command: '/bin/true' };
  const growing = await flood(
    '/bin/true, a queue that only grows',
    createHub({ queueLimit: 10_000_000 }, { sink }),
  );
  target('intake over webhook', growing.rate / peer, { atLeast: 2 });
  target('peak memory in MB', growing.peakMb, { atMost: 150 });

  // Each waiting run and remembered id takes a few bytes, so memory is flat once their numbers are.
  const settings = { dedupeWindowMs: 5000, concurrency: 64 };
  const steady = await flood('an HTTP sink, ids kept 5 s', createHub(settings, { sink: await httpSink() }));
  target('memory after 30 s over that after 10 s', steady.growth, { atMost: 1.15 });
}

async function procedures() {
  console.log('\nCommands run to their end, 8 at a time for n8nctl and 64 for webhook');
  report('webhook, /bin/true', await peerRate(['/bin/true'], true), 'runs/s');
  report('webhook, bash -lc /bin/true', await peerRate(['/bin/bash', '-lc', '/bin/true'], true), 'runs/s');
  const hub = createHub({ concurrency: 8 }, { sink: { kind: 'procedure', command: '/bin/true' } });
  const daemon = await hub.serve();
  await load(daemon.url, 2);
  const done = async () => [(await hub.status()).sources[0].counters.succeeded, performance.now()];
  const [before, from] = await done();
  await sleep(5000);
  const [after, to] = await done();
  report('n8nctl, bash -lc /bin/true, each recorded', ((after - before) / (to - from)) * 1000, 'runs/s');
  await daemon.stop();
}

async function idleStart() {
  const sink = await httpSink();
  const [fresh, used] = [0, 1].map(() =>
    createHub({ concurrency: 64, queueLimit: 50_000 }, { sink, dedupeWindowMs: 0 }),
  );

  const daemon = await used.serve();
  const started = performance.now();
  for (let accepted = 0, round = 0; accepted < 100_000 && round < 60; round++) {
    accepted += 3 * (await load(daemon.url, 3));
    await until(async () => (await used.status()).sources[0].queued === 0);
  }
  await daemon.stop();
  const { stateDir, sources } = await used.status();
  const runs = sources[0].counters.succeeded;
  console.log('\nDeliveries passed on to an HTTP sink, 64 at a time');
  report('from intake to recorded result', (runs / (performance.now() - started)) * 1000, 'runs/s');
  report(`ledger after ${runs} runs`, statSync(join(stateDir, 'ledger.jsonl')).size / 1024, 'KiB');

  const touch = () => writeFileSync(used.file, readFileSync(used.file));
  const [bare, first, later] = await compare('`trigger run` with 10 schedules and nothing due', [
    bareNode,
    fresh.command('with an empty ledger', 'run'),
    used.command(`after ${runs} runs`, 'run'),
  ]);
  target('over node -e 0, with an empty ledger', first / bare, { atMost: 3.5 });
  target(`over node -e 0, after ${runs} runs`, later / bare, { atMost: 3.5 });
  await compare(`Other starts, after ${runs} runs`, [
    bareNode,
    { ...used.command('`trigger run`, the first after a change', 'run'), before: touch },
    used.command('`trigger history`', 'history'),
  ]);
}

export async function run() {
  await intake();
  await procedures();
  await idleStart();
}
