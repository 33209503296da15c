import { runBuiltin } from './builtins.ts';
import { noteFiles } from './files.ts';
import { runForeign } from './foreign.ts';
import { outputOf } from './output.ts';
import { isInert, schedulers, shells } from './programs.ts';
import { deeper, invoke, runScript, type Scope, spend } from './scope.ts';
import { baseName, firstOperand, isOurProgram, madeFrom, unknown } from './text.ts';
import { unwrap } from './wrappers.ts';

/** A shell, or `source`: the script is an argument, standard input, or a file. */
function runShell(args: string[], scope: Scope): string {
  const start = firstOperand(args);
  const [first, ...rest] = args.slice(start);
  const letters = args.slice(0, start).filter((flag) => /^-[a-zA-Z]+$/.test(flag));
  const has = (letter: string) => letters.join('').includes(letter);

  if (has('n')) return '';
  if (has('c')) return runScript(first ?? '', scope, rest);
  if (has('s')) return runScript(scope.stdin, scope, ['sh', ...args.slice(start)]);
  if (first === undefined || /^(-|\/dev\/stdin|\/dev\/fd\/0)$/.test(first)) {
    return runScript(scope.stdin, scope, ['sh', ...rest]);
  }
  return runProgram([first, ...rest], deeper(scope));
}

function runFind(args: string[], scope: Scope): string {
  let command: string[] | undefined;
  for (const word of [...args, ';']) {
    if (!command) command = /^-(exec|ok)(dir)?$/.test(word) ? [] : undefined;
    else if (word !== ';' && word !== '+') command.push(word.replaceAll('{}', unknown));
    else {
      runProgram(command, deeper(scope));
      command = undefined;
    }
  }
  return madeFrom(args.join(' '));
}

/** Runs the function, alias or file that the line itself has made under this name, if there is one. */
function runDefined(program: string, args: string[], scope: Scope): string | undefined {
  const { line } = scope;
  const defined = line.functions.get(program);
  if (defined) {
    defined.isCalled = true;
    // Within its own body, the name means the program that the function stands in for.
    line.functions.delete(program);
    const output = line.walk(defined.body, deeper(scope, { params: [program, ...args] }));
    line.functions.set(program, defined);
    return output;
  }
  const script = isOurProgram(program) ? undefined : line.written.get(baseName(program));
  return script === undefined ? undefined : runScript(script, scope, [program, ...args]);
}

/** Follows one command whose words are expanded, and gives what it prints. */
export function runProgram([program, ...args]: string[], scope: Scope): string {
  if (program === undefined) return '';
  spend(scope, 1 + args.length / 16);
  const name = baseName(program).replace(/\.exe$/i, '');

  const output = runDefined(program, args, scope) ?? runBuiltin(name, args, scope);
  if (output !== undefined) return output;
  if (isOurProgram(program) || scope.line.copies.has(name)) {
    return invoke(args, program === 'n8nctl' && scope.depth === 0 ? 'direct' : 'indirect', scope);
  }
  if (shells.has(name)) return runShell(args, scope);
  if (schedulers.has(name)) return runScript(scope.stdin, scope);

  const wrapped = unwrap(name, args, scope);
  if (wrapped) return wrapped.commands.map((command) => runProgram(command, wrapped.scope)).join('');

  noteFiles(name, args, scope);
  if (name === 'find') return runFind(args, scope);
  if (!isInert(name, args)) runForeign(name, args, scope);
  return outputOf(name, args, scope);
}
