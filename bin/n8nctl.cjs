#!/usr/bin/env node
const { existsSync, readFileSync } = require('node:fs');
const { codeIndex, runChunks } = require('./chunks.cjs');

const dist = `${__dirname}/../dist`;

if (existsSync(`${dist}/${codeIndex}`)) {
  runChunks((name) => readFileSync(`${dist}/${name}`), dist);
} else {
  require('node:module').enableCompileCache?.();
  require('../dist/main.cjs');
}
