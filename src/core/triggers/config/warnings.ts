import { existsSync } from 'node:fs';
import type { Env } from '../../surroundings.ts';
import type { Problem } from './rules.ts';
import { secretVariables } from './secrets.ts';
import { type Config, isProgram, type Source, sinksOf } from './types.ts';

function* warningsFor(source: Source, env: Env): Generator<Omit<Problem, 'at'>> {
  for (const name of secretVariables(source)) {
    if (env[name]?.trim()) continue;
    yield {
      message: `needs the variable ${name}, which is not set here`,
      suggestion: `Set it for the process that runs "${source.id}". Without it, every delivery fails.`,
    };
  }
  for (const sink of sinksOf(source)) {
    if (isProgram(sink) && !existsSync(sink.cwd))
      yield { message: `runs in ${sink.cwd}, which does not exist`, suggestion: 'Create it, or change cwd.' };
  }
  if (source.kind !== 'watch') return;
  for (const pattern of source.ignore.filter((name) => name.includes('/'))) {
    yield {
      message: `ignores "${pattern}", which no name can match`,
      suggestion: 'Give the name of a file or folder without a slash, such as build or *.log.',
    };
  }
  if (!existsSync(source.path)) {
    yield {
      message: `watches ${source.path}, which does not exist`,
      suggestion: 'Check the path. The source fires when it appears.',
    };
  }
}

/** What a valid file needs and this machine, or this environment, lacks. */
export const warningsOf = (config: Config, env: Env): Problem[] =>
  [...config.sources.values()].flatMap((source, index) =>
    source.enabled
      ? [...warningsFor(source, env)].map((warning) => ({ ...warning, at: ['sources', String(index)] }))
      : [],
  );
