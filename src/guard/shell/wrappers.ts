import { type Wrapper, wrappers } from './programs.ts';
import { assign, branch, deeper, guardVariable, objectToVariable, type Scope } from './scope.ts';
import { isUnknown, madeFrom, unknownWords } from './text.ts';

interface Parted {
  /** The wrapper's own words. */
  own: string[];
  command: string[];
}

const assignment = /^(\w+)=(.*)/s;

function part(args: string[], { valued, operands }: Wrapper): Parted {
  let index = 0;
  for (let left = operands; index < args.length; index++) {
    const word = args[index] as string;
    // In a group such as `-Eu`, the last letter takes the value.
    const isGroup =
      /^-\w{2,}$/.test(word) && ![...word.slice(1, -1)].some((letter) => valued.has(`-${letter}`));
    if (valued.has(isGroup ? `-${word.at(-1)}` : word)) index++;
    else if (!word.startsWith('-') && !assignment.test(word) && left-- === 0) break;
  }
  return { own: args.slice(0, index), command: args.slice(index) };
}

function xargsCommands({ own, command }: Parted, stdin: string): string[][] {
  const flags = own.join(' ');
  const replace = /(?:^| )(?:-[0rt]*[IJ] ?(\S+)|(?:-i|--replace=?)(\S*))/.exec(flags);
  const input = /(^| )(-a|--arg-file)/.test(flags) ? madeFrom() : stdin;
  const lines = isUnknown(input) ? [madeFrom(input)] : input.split('\n').filter(Boolean);
  if (replace) {
    const token = replace[1] || replace[2] || '{}';
    return lines.map((item) => command.map((word) => word.replaceAll(token, () => item)));
  }
  const program = command.length > 0 ? command : ['echo'];
  if (isUnknown(input)) {
    const isOneByOne = /(-n ?|--max-args[ =])1( |$)/.test(flags);
    return [[...program, (isOneByOne ? '' : unknownWords) + madeFrom(input)]];
  }
  // How the input is cut up depends on flags and on quotes in it, so both ends of the range are tried.
  const words = input.split(/[\s"']+/).filter(Boolean);
  return [[...program, ...words], ...lines.map((item) => [...program, item])];
}

/** The commands that a known wrapper runs, and where. Undefined for any other program. */
export function unwrap(name: string, args: string[], outer: Scope) {
  const wrapper = wrappers.get(name);
  if (!wrapper) return undefined;
  const parted = part(args, wrapper);
  const { own } = parted;
  const clears =
    name === 'env' ? /^(-|-[0v]*i\w*|--ignore-env.*)$/ : name === 'exec' ? /^-l?cl?$/ : undefined;
  const scope = deeper(branch(outer), {
    isCleared: outer.isCleared || own.some((word) => clears?.test(word)),
  });
  for (const word of own) {
    const [, variable, value = ''] = assignment.exec(word) ?? [];
    if (variable) assign(scope, variable, [value]);
    else if (name === 'env' && guardVariable.test(word.replace(/^-\w*?u/, ''))) objectToVariable(scope.line);
  }
  return { scope, commands: commandsOf(name, parted, outer.stdin) };
}

function commandsOf(name: string, parted: Parted, stdin: string): string[][] {
  const { own, command } = parted;
  if (name === 'xargs') return xargsCommands(parted, stdin);
  const splitFlag = name === 'env' ? own.find((word) => /^(-\w*S|--split-string)/.test(word)) : undefined;
  if (splitFlag) return [['eval', 'env', splitFlag.replace(/^(-\w*?S|--split-string=?)/, ''), ...command]];
  // Without a command, these start a shell that reads standard input.
  if (command.length === 0) return /^(ssh|sudo|doas)$/.test(name) ? [['sh']] : [];
  // These hand their words to a shell, joined. So may sudo, with -s or -i.
  const isJoined = name === 'ssh' || name === 'watch' || (name === 'sudo' && /\s/.test(command[0] ?? ''));
  return [isJoined ? ['eval', ...command] : command];
}
