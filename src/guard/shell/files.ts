import { namesOnly } from './programs.ts';
import type { FileUse, Line } from './scope.ts';
import { baseName, isFlag, isOurProgram } from './text.ts';

function usesOf(name: string, args: string[], operands: string[]): FileUse[] {
  const as = (access: FileUse['access'], paths: string[]) => paths.map((path) => ({ path, access }));
  if (/^(cp|mv|ln|install|rsync)$/.test(name)) {
    const sources = operands.slice(0, -1);
    const target = operands.at(-1)?.replace(/\/$/, '') ?? '';
    const isSettingsFolder = /(^|\/)\.[a-z]*(\/\w+)?$/.test(target);
    const targets = isSettingsFolder ? sources.map((source) => `${target}/${baseName(source)}`) : [target];
    return [...as(name === 'mv' ? 'remove' : 'read', sources), ...as('write', targets)];
  }
  if (/^(rm|unlink|shred)$/.test(name)) return as('remove', operands);
  const isInPlace = /^(sed|perl|yq)$/.test(name) && args.some((word) => /^(-\w*i|--in-?place)/.test(word));
  if (isInPlace || /^(tee|truncate|chmod|chown)$/.test(name)) return as('write', operands);
  // The first word of a search is its pattern.
  return as('read', /^([ef]?grep|rg|ag)$/.test(name) ? operands.slice(1) : operands);
}

/** Notes the files that a program may be given, and any copy that it makes of n8nctl. */
export function noteFiles(name: string, args: string[], line: Line): void {
  if (namesOnly.has(name)) return;
  const operands = args.filter((word) => !isFlag(word));
  for (const use of usesOf(name, args, operands)) line.files.push(use);
  if (/^(cp|ln|install)$/.test(name) && operands.slice(0, -1).some(isOurProgram)) {
    line.copies.add(baseName(operands.at(-1) ?? ''));
  }
}
