// The entry of the standalone binary, in which dist/ is a set of embedded assets.
const { getRawAsset } = require('node:sea');
const { runChunks } = require('./chunks.cjs');

runChunks((name) => Buffer.from(getRawAsset(`dist/${name}`)), __dirname);
