// The entry of the standalone binary. dist/'s chunks are embedded as assets, each with its compiled code,
// so that a command still loads only the chunks that it needs.
const { getRawAsset } = require('node:sea');
const { Script } = require('node:vm');

const loaded = new Map();

function load(name) {
  if (!name.startsWith('./')) return require(name);
  if (!loaded.has(name)) {
    const module = { exports: {} };
    loaded.set(name, module);
    const source = Buffer.from(getRawAsset(name)).toString();
    const cachedData = new Uint8Array(getRawAsset(`${name}.cache`));
    const run = new Script(source, { filename: name, cachedData }).runInThisContext();
    run(module.exports, load, module, __filename, __dirname);
  }
  return loaded.get(name).exports;
}

load('./main.cjs');
