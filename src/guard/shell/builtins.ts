import { outputOf } from './output.ts';
import { assign, guardVariable, type Line, objectToVariable, runScript, type Scope } from './scope.ts';
import { firstOperand, isFlag, madeFrom, suspect, unknownWords } from './text.ts';

function readInto(names: string[], sources: string, scope: Scope): string {
  for (const name of names) assign(scope, name, [madeFrom(sources)]);
  return '';
}

/** With -n, such a variable becomes a reference to the one that it names. */
const holdsGuardName = ({ variables }: Line) =>
  [...variables.values()].some((values) => [...values].some((text) => guardVariable.test(text)));

/** Follows a builtin that changes the shell's own state or runs text. Undefined for any other command. */
export function runBuiltin(name: string, args: string[], scope: Scope): string | undefined {
  const { line, params } = scope;
  const operands = args.filter((word) => !isFlag(word));
  switch (name) {
    case 'eval':
      return runScript(args.join(' '), scope);
    case 'command':
      return /^-p?[vV]/.test(args[0] ?? '') ? outputOf('which', args, scope) : undefined;
    case 'shift':
      // How often it runs is not known.
      params.splice(1, Infinity, unknownWords + madeFrom(params.join(' ')));
      return '';
    case 'set':
      if (firstOperand(args) < args.length) params.splice(1, Infinity, ...args.slice(firstOperand(args)));
      return '';
    case 'export':
    case 'declare':
    case 'typeset':
    case 'local':
    case 'readonly':
      // Plain assignments among the arguments have been followed already.
      if (args[0] !== '-p' && operands.some((word) => guardVariable.test(word))) objectToVariable(line);
      if (args.some((word) => /^-\w*n/.test(word)) && holdsGuardName(line)) objectToVariable(line);
      return '';
    case 'unset':
      if (operands.some((word) => word.includes(suspect))) objectToVariable(line);
      return readInto(operands, '', scope);
    case 'read':
    case 'mapfile':
    case 'readarray':
    case 'getopts':
    case 'let':
      return readInto(operands, scope.stdin, scope);
    case 'printf':
      return args[0] === '-v' ? readInto(args.slice(1, 2), args.join(' '), scope) : undefined;
    default:
      return undefined;
  }
}
