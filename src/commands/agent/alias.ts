import { parse } from 'unbash';
import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { writePrivateFile } from '../../core/store/atomic.ts';
import { withLock } from '../../core/store/lock.ts';
import { didYouMean } from '../../core/suggest.ts';
import { shellWord } from '../../core/text.ts';
import { aliasFile, aliasFormat, readAliases } from '../../guard/aliases.ts';
import { locate, reach } from '../kit/locate.ts';
import { parseArguments, refuseStrayWords } from '../kit/parser.ts';

const describe = (name: string, words: readonly string[]) => ({
  name,
  expansion: words.map(shellWord).join(' '),
});

type Alias = ReturnType<typeof describe>;

const idOf = ({ name }: Alias) => name;

const builtIn = ({ tree }: Context) => ({ nouns: tree.nouns, commands: tree.commands });

function wordsOf(expansion: string): string[] {
  const { commands, errors } = parse(expansion);
  const command = commands.length === 1 && !errors?.length ? commands[0]?.command : undefined;
  const isOneCommand = command?.type === 'Command' && command.prefix.length + command.redirects.length === 0;
  const expands = /[$`]/.test(expansion.replace(/'[^']*'|\\./g, ''));
  if (!isOneCommand || expands) {
    throw new CliError(
      'usage',
      'An alias stands for the words of one n8nctl command, without variables, pipes or redirections.',
      'Arguments that follow the alias are added at its end. For more, write a shell function.',
    );
  }
  const words = [command.name, ...command.args].flatMap((word) => (word?.type === 'Word' ? word.value : []));
  return words[0] === 'n8nctl' ? words.slice(1) : words;
}

async function changeAliases(
  ctx: Context,
  summary: string,
  change: (aliases: Map<string, string[]>) => void,
) {
  const path = aliasFile(ctx.folders);
  await ctx.permit({ effect: 'write', summary });
  await withLock(path, async () => {
    const aliases = readAliases(ctx.folders);
    change(aliases);
    const stored = { version: aliasFormat, aliases: Object.fromEntries(aliases) };
    await writePrivateFile(path, `${JSON.stringify(stored, null, 2)}\n`);
  });
}

export const list = defineHandler({
  run: (_: object, ctx) => [...readAliases(ctx.folders)].map(([name, words]) => describe(name, words)),
  columns: [{ key: 'name' }, { key: 'expansion' }],
  idOf,
  empty: 'There are no aliases. Add one with `n8nctl alias set NAME EXPANSION`.',
});

export const set = defineHandler({
  async run({ name, expansion }: Alias, ctx) {
    if (!/^\w[\w-]*$/.test(name)) {
      throw new CliError('usage', `"${name}" cannot be an alias.`, 'Use letters, digits, - and _.');
    }
    if (name === 'help' || name === 'version' || !reach([name], builtIn(ctx)).isUnknown) {
      throw new CliError('refused', `"${name}" is already a command.`, 'Choose another name.');
    }
    const words = wordsOf(expansion);
    const { noun, spec, rest } = locate(words, builtIn(ctx));
    if (!noun && !spec) {
      throw new CliError(
        'usage',
        'The expansion names no command.',
        'Start it with one, such as "workflows list".',
      );
    }
    refuseStrayWords(spec, parseArguments(spec, rest));
    await changeAliases(ctx, `set the alias "${name}"`, (aliases) => aliases.set(name, words));
    return describe(name, words);
  },
  view: ({ name, expansion }) => `\`n8nctl ${name}\` now runs \`n8nctl ${expansion}\`.`,
  idOf,
});

export const remove = defineHandler({
  async run({ name }: { name: string }, ctx) {
    const aliases = readAliases(ctx.folders);
    const words = aliases.get(name);
    if (!words) {
      const hint = `${didYouMean(name, [...aliases.keys()])}See \`n8nctl alias list\`.`;
      throw new CliError('not_found', `There is no alias "${name}".`, hint);
    }
    await changeAliases(ctx, `remove the alias "${name}"`, (current) => current.delete(name));
    return describe(name, words);
  },
  view: ({ name, expansion }) => `Removed the alias ${name}, which ran \`n8nctl ${expansion}\`.`,
  idOf,
});
