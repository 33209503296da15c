// The entry of the standalone binary, in which dist/ is a set of embedded assets.
const { getRawAsset } = require('node:sea');
const { runChunks } = require('./chunks.cjs');

function read(name) {
  try {
    return Buffer.from(getRawAsset(`dist/${name}`));
  } catch {
    return undefined;
  }
}

runChunks(read, __dirname);
