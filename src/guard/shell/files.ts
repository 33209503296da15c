import { posix } from 'node:path';
import { namesOnly } from './programs.ts';
import type { FileUse, Line, Scope } from './scope.ts';
import { baseName, isFlag, isOurProgram, unknown } from './text.ts';

const as = (access: FileUse['access'], paths: string[]) => paths.map((path) => ({ path, access }));

const valuesOf = (flag: RegExp, args: string[]) =>
  args.filter((_, index) => flag.test(args[index - 1] ?? ''));

function copyUses(name: string, operands: string[]): FileUse[] {
  const sources = operands.slice(0, -1);
  const target = operands.at(-1)?.replace(/\/$/, '') ?? '';
  const isSettingsFolder = /(^|\/)\.[a-z]*(\/\w+)?$/.test(target);
  const targets = isSettingsFolder ? sources.map((source) => `${target}/${baseName(source)}`) : [target];
  return [...as(name === 'mv' ? 'remove' : 'read', sources), ...as('write', targets)];
}

function findUses(args: string[]): FileUse[] {
  if (!args.includes('-delete')) return [];
  const [pattern = '*'] = valuesOf(/^-i?name$/, args);
  const folders = args.slice(0, args.findIndex(isFlag));
  const paths = folders.map((folder) => posix.join(folder, pattern.replaceAll('*', unknown)));
  return as('remove', paths);
}

function patchUses(patch: string): FileUse[] {
  const headers = patch.matchAll(/^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*)/gm);
  return [...headers].map(([, path = '']) => ({ path: path.trim(), access: 'write' }));
}

function usesOf(name: string, args: string[], operands: string[], stdin: string): FileUse[] {
  const command = name === 'git' ? `git ${operands[0]}` : name;
  if (/^(cp|mv|ln|install|rsync)$/.test(name)) return copyUses(name, operands);
  if (name === 'find') return findUses(args);
  if (name === 'apply_patch') return patchUses(args[0] ?? stdin);
  if (/^(rm|unlink|shred|git (rm|mv))$/.test(command)) return as('remove', operands);
  const isInPlace =
    /^(sed|perl|yq)$/.test(name) && args.some((word) => /^(-[a-z\dE]*i|--in-?place)/.test(word));
  const overwrites = /^(tee|sponge|sd|truncate|chmod|chown|git (checkout|restore))$/.test(command);
  if (isInPlace || (overwrites && !args.includes('--staged'))) return as('write', operands);
  // The first word of a search is its pattern.
  if (/^([efu]?grep|rg|ag)$/.test(name)) return as('read', operands.slice(1));
  const outputs = [
    ...valuesOf(/^(-\w*[oO]|--output)$/, args),
    ...args.flatMap((word) => /^of=(.*)/.exec(word)?.[1] ?? []),
  ];
  return [...as('read', operands), ...as('write', outputs)];
}

const startsAtRoot = /^[~/\uE000]/;

const located = ({ folder }: Line, path: string) =>
  startsAtRoot.test(path) ? path : posix.join(folder, path);

/** Notes a word that may name a file, as seen from the folder in which the line started. */
export function noteFile({ path, access }: FileUse, line: Line): void {
  const isProse = access === 'read' && !startsAtRoot.test(path) && /\s/.test(path);
  if (!isProse) line.files.push({ path: located(line, path), access });
}

/** Notes the files that a program may be given, and any copy that it makes of n8nctl. */
export function noteFiles(name: string, args: string[], { line, stdin }: Scope): void {
  if (namesOnly.has(name)) return;
  const operands = args.filter((word) => !isFlag(word));
  for (const use of usesOf(name, args, operands, stdin)) noteFile(use, line);
  if (/^(cd|pushd|popd)$/.test(name)) {
    const [folder = '-'] = operands;
    line.folder = folder === '-' ? '.' : located(line, folder);
  }
  if (/^(cp|ln|install)$/.test(name) && operands.slice(0, -1).some(isOurProgram)) {
    line.copies.add(baseName(operands.at(-1) ?? ''));
  }
}

/** Notes the files that code in another language names in quotes. */
export function noteFilesInCode(code: string, line: Line): void {
  const writes = /["'][wa][b+]?["']|\b(write_?(text|bytes|file)|unlink|rmSync)/i.test(code);
  for (const [, path = ''] of code.matchAll(/["']([^\s"']+\.\w+)["']/g)) {
    noteFile({ path, access: writes ? 'write' : 'read' }, line);
  }
}
