// Preloaded with `node -r`. It counts the steps by which the process changes files below FAULT_ROOT, lists them in
// FAULT_LOG, and at step FAULT_AT does as FAULT says. `kill` is a kill -9 before the step, or halfway through a write.
// `full` lets half of a write through, and from then on fails each step that needs room.
const fs = require('node:fs');
const { resolve } = require('node:path');

const { FAULT, FAULT_AT, FAULT_ROOT, FAULT_LOG } = process.env;
// Programs that the command starts are left alone.
delete process.env.NODE_OPTIONS;
const real = { ...fs };
const log = real.openSync(FAULT_LOG, 'w');
const pathOf = (target) =>
  typeof target === 'number' ? real.readlinkSync(`/proc/self/fd/${target}`) : resolve(String(target));
let steps = 0;
let isFull = false;

function step(action, target, writeHalf) {
  const path = pathOf(target);
  if (!path.startsWith(FAULT_ROOT)) return;
  real.writeSync(log, `${action} ${path.slice(FAULT_ROOT.length + 1)}\n`);
  if (++steps === Number(FAULT_AT)) {
    writeHalf?.();
    if (FAULT === 'kill') process.kill(process.pid, 'SIGKILL');
    isFull = true;
  }
  if (isFull && ['create', 'write', 'mkdir'].includes(action)) {
    throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC', path });
  }
}

function before(name, watch) {
  fs[name] = (...args) => {
    watch(...args);
    return real[name](...args);
  };
}

function opening(path, flags = 'r') {
  if (typeof flags === 'string' && /[wa]/.test(flags) && !fs.existsSync(path)) step('create', path);
}

before('openSync', opening);
before('mkdirSync', (path) => fs.existsSync(path) || step('mkdir', path));
for (const name of ['linkSync', 'symlinkSync', 'copyFileSync']) before(name, (_, to) => step('create', to));
before('renameSync', (_, to) => step('rename', to));
for (const name of ['rmSync', 'rmdirSync'])
  before(name, (path) => fs.existsSync(path) && step('remove', path));
before('writeSync', (fd, data, offset = 0, length = data.length - offset, position = null) =>
  step('write', fd, () => real.writeSync(fd, Buffer.from(data), offset, length >> 1, position)),
);

// Node does these in one native call, which would hide the moment at which the file is open and empty.
for (const [name, usualFlag] of [
  ['writeFileSync', 'w'],
  ['appendFileSync', 'a'],
]) {
  fs[name] = (target, data, options) => {
    const fd =
      typeof target === 'number' ? target : fs.openSync(target, options?.flag ?? usualFlag, options?.mode);
    if (data.length > 0) fs.writeSync(fd, Buffer.from(data));
    if (fd !== target) fs.closeSync(fd);
  };
}

const { open } = fs.promises;
fs.promises.open = async (path, flags, mode) => {
  opening(path, flags);
  const file = await open(path, flags, mode);
  file.appendFile = async (data) => fs.appendFileSync(file.fd, data);
  return file;
};
