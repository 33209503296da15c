// Loads dist/'s chunks with the V8 code that the build saved. Compiling them anew is a third of a start.
const { Script } = require('node:vm');

/** Saved code suits only the V8 that made it, and V8 checks that too. */
const codeFolder = `v8-${process.versions.v8}-${process.arch}`;

function compile(name, source, cachedData) {
  const wrapped = `(function(exports,require,module,__filename,__dirname){${source}\n})`;
  return new Script(wrapped, { filename: name, cachedData });
}

/** `read` gives a file of dist/ by its path there, or undefined. A chunk names only chunks and Node's modules. */
function runChunks(read, dist) {
  const loaded = new Map();
  function load(request) {
    if (!request.startsWith('./')) return require(request);
    const name = request.slice(2);
    if (!loaded.has(name)) {
      const chunk = { exports: {} };
      loaded.set(name, chunk);
      const script = compile(name, read(name).toString(), read(`${codeFolder}/${name}`));
      script.runInThisContext()(chunk.exports, load, chunk, `${dist}/${name}`, dist);
    }
    return loaded.get(name).exports;
  }
  load('./main.cjs');
}

module.exports = { codeFolder, compile, runChunks };
