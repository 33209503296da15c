// Needs Debian's webhook and wrk: see .ci/setup/trigger.sh.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { stringify } from 'yaml';
import { afterSuite, bareNode, cleanEnv, compare, n8nctl, scratch, target } from '../harness.mjs';

const exec = promisify(execFile);
const token = 'bench-token-0123456789';
const atOnce = 8;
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
async function load(url, seconds, connections = 64) {
  const script = join(scratch(), 'post.lua');
  writeFileSync(script, wrkScript);
  const { stdout } = await exec('wrk', ['-t1', `-c${connections}`, `-d${seconds}s`, '-s', script, url]);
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

function createHub(settings, hook, scheduleCount = 10) {
  const env = cleanEnv();
  const file = join(scratch(), 'triggers.yaml');
  const schedules = Array.from({ length: scheduleCount }, (_, n) => ({
    id: `s${n}`,
    kind: 'procedure',
    command: 'true',
    ...yearly,
  }));
  const sources = [{ id: 'in', kind: 'webhook', token, overlap: 'allow', ...hook }, ...schedules];
  writeFileSync(file, stringify({ ...settings, sources }));
  const argv = (...args) => [...n8nctl, 'trigger', ...args, '--config', file];
  async function json(...call) {
    const [program, ...args] = argv(...call, '-o', 'json');
    return JSON.parse((await exec(program, args, { env, maxBuffer: 2 ** 28 })).stdout);
  }
  const status = () => json('status');
  return {
    file,
    json,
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
  const rate = await load(`http://127.0.0.1:${port}/hooks/in`, 5, waits ? atOnce : 64);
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

/** Node forks itself for each program, which bounds any runner that is written in it. */
async function bareRate([program, ...args]) {
  const script = `let runs = 0;
    const start = () => child_process.spawn(process.argv[1], process.argv.slice(2)).on('close', () => start(runs++));
    for (let n = 0; n < ${atOnce}; n++) start();
    setTimeout(() => process.exit(console.log(runs / 3)), 3000);`;
  return Number((await exec(process.execPath, ['-e', script, program, ...args], { env: cleanEnv() })).stdout);
}

async function procedures() {
  console.log(`\n\`bash -lc /bin/true\` run to its end with its output read, ${atOnce} at a time`);
  const command = ['/bin/bash', '-lc', '/bin/true'];
  report('webhook, storing nothing', await peerRate(command, true), 'runs/s');
  report('a bare Node.js loop, storing nothing', await bareRate(command), 'runs/s');
  const hub = createHub(
    { concurrency: atOnce, keepRuns: 100_000 },
    { sink: { kind: 'procedure', command: '/bin/true' } },
  );
  const daemon = await hub.serve();
  await load(daemon.url, 2);
  // Asking takes processor time, so it is done once, afterwards.
  const from = Date.now();
  await sleep(5000);
  await daemon.stop();
  const runs = await hub.json('history', '--status', 'succeeded', '--all');
  const timed = runs.filter(({ startedAt }) => Date.parse(startedAt) >= from);
  report('n8nctl, each recorded', timed.length / 5, 'runs/s');
}

/** Each source gets as many runs as are kept, copied from a real one. */
async function reading(sourceCount) {
  const hub = createHub({}, { sink: { kind: 'procedure', command: 'seq 100' } }, sourceCount);
  const { id } = await hub.json('run', 'in', '--payload', JSON.stringify({ text: 'x'.repeat(300) }));
  const ledger = join((await hub.status()).stateDir, 'ledger.jsonl');
  const entries = readFileSync(ledger, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const [{ payload }, { run }] = [entries.find((entry) => entry.payload), entries.at(-1)];
  const copy = (n) => ({ run: { ...run, id: `${n + 2}-0000000`, source: `s${n % sourceCount}` }, payload });
  const runs = sourceCount * 200;
  appendFileSync(ledger, Array.from({ length: runs }, (_, n) => `${JSON.stringify(copy(n))}\n`).join(''));

  const parse = `for (const line of fs.readFileSync(process.argv[1], 'utf8').trim().split('\\n')) JSON.parse(line)`;
  const calls = [
    'validate',
    'next s1',
    'export --to crontab',
    'list',
    'status',
    'history',
    `show ${id}`,
    'pause s1',
    'resume s1',
    'run in',
    `retry ${id} --force`,
  ];
  await compare(
    `${sourceCount} schedules and ${runs} runs`,
    [
      bareNode,
      {
        name: 'a bare Node.js process that parses the ledger',
        argv: [process.execPath, '-e', parse, ledger],
      },
      ...calls.map((call) => hub.command(`trigger ${call}`, ...call.split(' '))),
    ],
    { runs: 3 },
  );
}

async function watching(fileCount) {
  const [path, barePath] = [scratch(), scratch()];
  for (let n = 0; n < fileCount; n++) writeFileSync(join(path, `${n}.txt`), '');
  const { server, port } = await listen((request, response) => request.resume() && response.end());
  afterSuite(() => server.close());
  const url = `http://127.0.0.1:${port}`;
  const watch = { kind: 'watch', token: undefined, path, debounceMs: 0, sink: { kind: 'http', url } };
  const daemon = await createHub({}, watch).serve();
  const script = `fs.watch(process.argv[1], (event) => event === 'rename' && http.request('${url}').end())`;
  const bare = background([process.execPath, '-e', script, barePath], { env: cleanEnv() });
  await sleep(2000);

  const contender = (name, folder) => ({
    name,
    before: () => sleep(200),
    run() {
      writeFileSync(join(folder, `${performance.now()}.txt`), '');
      return once(server, 'request');
    },
  });
  await compare(
    `From a new file among ${fileCount} to the sink's request, with debounceMs: 0`,
    [contender('a bare Node.js watcher, storing nothing', barePath), contender('trigger serve', path)],
    { runs: 7 },
  );
  await Promise.all([daemon.stop(), bare.stop()]);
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
  ]);
}

export async function run() {
  await intake();
  await procedures();
  await idleStart();
  for (const sourceCount of [10, 100]) await reading(sourceCount);
  for (const fileCount of [500, 5000]) await watching(fileCount);
}
