import type { Scope } from './scope.ts';
import { baseName, isOurProgram, madeFrom, oneField } from './text.ts';

const unescaped = (text: string) => text.replaceAll('\\n', '\n').replaceAll('\\t', '\t');

function printed([format = '', ...values]: readonly string[]): string {
  const conversion = /%[-\d.]*[sbdq]/g;
  const slots = format.match(conversion)?.length ?? 0;
  let next = 0;
  let text = '';
  do text += format.replace(conversion, () => values[next++] ?? '');
  while (slots > 0 && next < values.length);
  return unescaped(text);
}

/** What a program prints, as far as that can be known. */
export function outputOf(name: string, args: readonly string[], { line, stdin }: Scope): string {
  const operands = args.filter((word) => word === '-' || !word.startsWith('-'));
  const contents = operands.map((path) => (path === '-' ? stdin : line.written.get(baseName(path))));
  switch (name) {
    case 'echo':
      return `${unescaped(args.join(' ').replace(/^(-[neE]+ )+/, ''))}\n`;
    case 'printf':
      return printed(args[0] === '--' ? args.slice(1) : args);
    case 'cat':
      return operands.length === 0 ? stdin : contents.map((text) => text ?? madeFrom()).join('');
    case 'tee':
      for (const path of operands) line.written.set(baseName(path), stdin);
      return stdin;
    case 'pwd':
    case 'mktemp':
      return oneField;
    case 'date':
      return args.some((word) => /^\+\S+$/.test(word)) ? oneField : madeFrom();
    case 'which':
      return (
        operands.find(isOurProgram) ?? (operands.length === 1 ? `${oneField}/${operands[0]}` : madeFrom())
      );
    case 'type':
    case 'realpath':
    case 'readlink':
      return operands.find(isOurProgram) ?? madeFrom(...operands);
    default:
      return madeFrom(stdin, args.join(' '), contents.join(' '));
  }
}
