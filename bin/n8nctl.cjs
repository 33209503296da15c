#!/usr/bin/env node
const { existsSync, readFileSync } = require('node:fs');
const { codeFolder, runChunks } = require('./chunks.cjs');

const dist = `${__dirname}/../dist`;

if (existsSync(`${dist}/${codeFolder}`)) {
  runChunks((name) => (existsSync(`${dist}/${name}`) ? readFileSync(`${dist}/${name}`) : undefined), dist);
} else {
  require('node:module').enableCompileCache?.();
  require('../dist/main.cjs');
}
