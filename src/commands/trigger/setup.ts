import { existsSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { readAsset } from '../../core/installation.ts';
import { normaliseUrl } from '../../core/instances/instance.ts';
import { writePrivateFile } from '../../core/store/atomic.ts';
import { count, shellWord } from '../../core/text.ts';
import { type Finding, loadConfig, locate } from '../../core/triggers/config/load.ts';
import { type Place, placeOf } from '../../core/triggers/config/place.ts';
import { warningsOf } from '../../core/triggers/config/warnings.ts';
import { exporters } from '../../core/triggers/export.ts';
import { parseAddress } from '../../core/triggers/sources/listener.ts';

export const init = defineHandler({
  async run(input: { config: string | undefined }, ctx) {
    const { file } = placeOf(input.config, ctx);
    if (existsSync(file)) {
      const hint = 'Edit it, or name another with --config.';
      throw new CliError('refused', `${file} already exists.`, hint, { code: 'conflict' });
    }
    await ctx.permit({ effect: 'write', summary: `write ${file}` });
    await writePrivateFile(file, readAsset('templates/triggers.yaml'));
    const flag = input.config === undefined ? '' : ` --config ${shellWord(input.config)}`;
    ctx.ui.note(`Try it with \`n8nctl trigger run hello${flag}\`.`);
    return { file };
  },
  view: ({ file }) => `Wrote ${file}.`,
  idOf: ({ file }) => file,
});

async function findingsOf(place: Place, ctx: Context): Promise<Finding[]> {
  try {
    return await locate(place.file, warningsOf(await loadConfig(place), ctx.env), 'warning');
  } catch (error) {
    if (!(error instanceof CliError)) throw error;
    if (error.code === 'invalid_config') return error.details as Finding[];
    if (error.code !== 'unreadable') throw error;
    const { line } = (error.details ?? {}) as { line?: number };
    const message = error.message.replace(place.file, 'The file');
    return [{ severity: 'error', message, suggestion: error.hint, line }];
  }
}

export const validate = defineHandler({
  async run(input: { config: string | undefined }, ctx) {
    const place = placeOf(input.config, ctx);
    const findings = await findingsOf(place, ctx);
    if (findings.some(({ severity }) => severity === 'error')) ctx.exitAs('failed');
    return [{ file: input.config ?? place.file, findings }];
  },
  view: (files, { color }) =>
    files
      .flatMap(({ file, findings }) => {
        const errors = findings.filter(({ severity }) => severity === 'error').length;
        const lines = findings.map(({ severity, line, message, suggestion }) => {
          const label = (severity === 'error' ? color.red : color.yellow)(severity);
          return `${file}${line ? `:${line}` : ''}: ${label}: ${message} ${color.dim(suggestion)}`;
        });
        return [...lines, errors > 0 ? `${file} has ${count(errors, 'error')}.` : `${file} is valid.`];
      })
      .join('\n'),
  idOf: ({ file }) => file,
});

interface ExportInput {
  to: keyof typeof exporters;
  listen: string;
  image: string;
  config: string | undefined;
}

export const exportTo = defineHandler({
  async run({ to, listen, image, config: named }: ExportInput, ctx) {
    const config = await loadConfig(placeOf(named, ctx));
    const { N8NCTL_HOME: home, N8N_URL: url } = ctx.env;
    const env = {
      ...ctx.env,
      N8NCTL_HOME: home && resolve(ctx.cwd, home),
      N8NCTL_INSTANCE: ctx.options.instance ?? ctx.env.N8NCTL_INSTANCE,
      N8N_URL: url && normaliseUrl(url, 'N8N_URL'),
      PATH: [...new Set(ctx.env.PATH?.split(delimiter))].join(delimiter),
    };
    return { to, text: exporters[to]({ config, env, address: parseAddress(listen), image }) };
  },
  view: ({ text }) => text,
});
