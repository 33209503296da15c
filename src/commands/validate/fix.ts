import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import { openCatalog } from '../../core/nodes/catalog.ts';
import { readUserBytes, writeUserFile } from '../../core/store/user-files.ts';
import { count } from '../../core/text.ts';
import { reported } from '../../core/validate/gate.ts';
import { repairSource } from '../../core/validate/repair.ts';
import { readSources } from '../../core/validate/sources.ts';
import type { Screen } from '../../core/view.ts';
import { disabledRules } from './input.ts';

interface Input {
  paths: string[];
  write: boolean | undefined;
  disable: string[] | undefined;
}

async function save(file: string, text: string, ctx: Context): Promise<void> {
  const hasMark = (await readUserBytes(ctx, file)).toString('utf8', 0, 3) === '\ufeff';
  await writeUserFile(ctx, file, hasMark ? `\ufeff${text}` : text);
}

const painted = (diff: string, { color }: Screen) =>
  diff.replace(/^[-+@].*/gm, (line) =>
    (line[0] === '+' ? color.green : line[0] === '-' ? color.red : color.cyan)(line),
  );

export const fix = defineHandler({
  async run({ paths, write = false, disable }: Input, ctx) {
    const disabled = disabledRules(disable);
    const catalog = openCatalog(ctx.folders);
    const results = [];
    for await (const source of readSources(paths, ctx)) {
      const { file, text: before = '', failure } = source;
      if (failure) {
        if (failure.isOther) continue;
        if (paths.length === 1 && paths[0] === file) throw failure.error;
        ctx.ui.warn(`${failure.error.message} ${failure.error.hint}`);
        ctx.exitAs('failed');
        continue;
      }
      const { text, fixed, remaining } = await repairSource(
        { ...source, text: before },
        catalog,
        disabled,
        ctx,
      );
      const written = write && fixed.length > 0 && file !== '-' && !ctx.dryRun;
      if (written) await save(file, text, ctx);
      const options = { context: 2, headerOptions: FILE_HEADERS_ONLY };
      results.push({
        file,
        written,
        fixed: fixed.map(reported),
        remaining: remaining.map(reported),
        diff:
          fixed.length > 0
            ? createTwoFilesPatch(file, file, before, text, undefined, undefined, options)
            : '',
        text: write && file === '-' ? text : undefined,
      });
    }
    return results;
  },
  document: (results) => (results.length === 1 ? results[0]?.text : undefined),
  view(results, screen) {
    const changed = results.filter(({ fixed }) => fixed.length > 0);
    const repairs = `${count(changed.flatMap(({ fixed }) => fixed).length, 'fault')} in ${count(changed.length, 'file')}`;
    const left = results.flatMap(({ remaining }) => remaining).length;
    const outcome = changed.some(({ written }) => written)
      ? `Repaired ${repairs}.`
      : `Would repair ${repairs}. Nothing is saved without --write, or with --dry-run.`;
    const rest =
      left > 0 ? ` ${count(left, 'finding')} to fix by hand: see \`n8nctl workflows validate\`.` : '';
    return [
      ...changed.map(({ diff }) => painted(diff, screen)),
      (changed.length > 0 ? outcome : 'Nothing to repair.') + rest,
    ].join('\n');
  },
  idOf: ({ file, fixed }) => (fixed.length > 0 ? file : null),
});
