// Loads dist/'s chunks with the V8 code that the build saved. Compiling them anew is a third of a start.
const { Script } = require('node:vm');

/** Saved code suits only the V8 that made it, and V8 checks that too. */
const codeFolder = `v8-${process.versions.v8}-${process.arch}`;

function compile(name, source, cachedData) {
  const wrapped = `(function(exports,require,module,__filename,__dirname){${source}\n})`;
  return new Script(wrapped, { filename: name, cachedData });
}

/** Names the chunks that have saved code. */
const codeIndex = `${codeFolder}/index.json`;

/** `read` gives a file of dist/ by its path there. A chunk names only other chunks and Node's own modules. */
function runChunks(read, dist) {
  const loaded = new Map();
  const saved = new Set(JSON.parse(read(codeIndex)));
  function load(request) {
    if (!request.startsWith('./')) return require(request);
    const name = request.slice(2);
    if (!loaded.has(name)) {
      const chunk = { exports: {} };
      loaded.set(name, chunk);
      const code = saved.has(name) ? read(`${codeFolder}/${name}`) : undefined;
      const script = compile(name, read(name).toString(), code);
      script.runInThisContext()(chunk.exports, load, chunk, `${dist}/${name}`, dist);
    }
    return loaded.get(name).exports;
  }
  load('./main.cjs');
}

module.exports = { codeFolder, codeIndex, compile, runChunks };
