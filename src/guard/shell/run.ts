import { outputOf } from './output.ts';
import * as programs from './programs.ts';
import {
  assign,
  deeper,
  guardVariable,
  type Invocation,
  objectAsUndecidable,
  objectToVariable,
  type Scope,
  spend,
} from './scope.ts';
import { baseName, isOurProgram, isUnknown, madeFrom, mentionsUs, unknown, unknownWords } from './text.ts';
import { unwrap } from './wrappers.ts';

const isFlag = (word: string) => /^[-+]./.test(word);

function invoke(args: string[], how: Invocation['how'], { line, isCleared }: Scope): string {
  line.invocations.push({ args, how });
  if (isCleared) objectToVariable(line);
  // The completion script is meant to be given to a shell.
  return args[0] === 'completion' ? '' : madeFrom('n8nctl');
}

const runScript = (script: string, scope: Scope, params = scope.params) =>
  scope.line.walkText(
    script,
    deeper(scope, { params, stdin: script === scope.stdin ? unknown : scope.stdin }),
  );

/** A shell, or `source`: the script is an argument, standard input, or a file. */
function runShell(args: string[], scope: Scope): string {
  const start = args.findIndex(
    (word, index) => !isFlag(word) && !/^([-+][a-z]*[oO]|--(rc|init-)file)$/.test(args[index - 1] ?? ''),
  );
  const flags = start < 0 ? args : args.slice(0, start);
  const [first, ...rest] = start < 0 ? [] : args.slice(start);
  const has = (letter: string) => flags.some((flag) => /^-[a-zA-Z]+$/.test(flag) && flag.includes(letter));
  if (has('n')) return '';
  if (has('c')) return runScript(first ?? '', scope, rest);
  if (first === undefined || has('s') || /^(-|\/dev\/stdin|\/dev\/fd\/0)$/.test(first)) {
    return runScript(scope.stdin, scope, has('s') ? ['sh', ...args.slice(flags.length)] : ['sh', ...rest]);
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

/** Code in another language is not parsed. If it starts programs, the words after our name are judged. */
function runCode(name: string, code: string, scope: Scope): void {
  const startsPrograms =
    /\b(system|popen|subprocess|child_process|exec[A-Z]\w*|execv?p?e?|execute|spawn\w*|shell_exec|passthru|qx|Command|getline|shell script)\b|\|\s*"/;
  if (!startsPrograms.test(code) && !(/^(perl|ruby|php)$/.test(name) && /`|%x/.test(code))) return;
  if (
    /(environ|env|ENV)\b.{0,12}N8NCTL_(AGENT_POLICY|HOME|UNATTENDED)\W{0,3}=(?!=)|(pop|del|delete|unsetenv)\b.{0,16}N8NCTL_(AGENT_POLICY|HOME|UNATTENDED)/.test(
      code,
    )
  ) {
    objectToVariable(scope.line);
  }
  for (const [, words = ''] of code.matchAll(/\bn8nctl(?=["'`\s])(?=([^;&|)\]}\n]{0,2000}))/g)) {
    invoke(words.split(/[\s"'`,[\\]+/).filter(Boolean), 'argument', scope);
  }
}

/** Our name where a command would start, as opposed to in the middle of a sentence. */
const readsAsScript =
  /(^|[;&|(!\n]|\b(npx|sudo|env|exec|xargs|timeout|nohup|sh|bash)\s[^;\n]{0,80})\s*(\w+=\S*\s+)*(\S*\/)?n8nctl\S*\s/i;

/** A program that is not known, or known only to start others: whatever follows may be a command. */
function runArguments(name: string, args: string[], scope: Scope): void {
  const isLauncher = programs.launchers.has(name);
  for (const [index, word] of args.entries()) {
    const previous = args[index - 1] ?? '';
    const program = baseName(word);
    const isValue = !isLauncher && isFlag(previous) && previous !== '--';
    if (/^(-e|--\w*env=)?N8NCTL_(AGENT_POLICY|HOME|UNATTENDED)=/.test(word)) objectToVariable(scope.line);
    if (/\s/.test(word) && mentionsUs(word)) {
      const script = word.replace(/^([\w.-]+=)?!?/, '');
      const isText = programs.textFlag.test(previous) || programs.textFlag.test(word);
      if (isLauncher ? !isText || name === 'tmux' : !isText && readsAsScript.test(script))
        runScript(script, scope);
    }
    if (isOurProgram(word)) {
      const rest = args.slice(index + 1);
      const mayBeFolder = !isLauncher && /(?<!bin)\/n8nctl$/.test(word);
      invoke(
        rest[0] === '--' ? rest.slice(1) : rest,
        isValue || mayBeFolder ? 'argument' : 'indirect',
        scope,
      );
      if (!isFlag(previous)) return;
    } else if (programs.shells.has(program) || /^(env|xargs|eval)$/.test(program)) {
      runProgram(args.slice(index), deeper(scope));
      if (!isValue) return;
    }
  }
}

function setVariables(name: string, args: string[], scope: Scope): void {
  const names = name === 'printf' ? args.slice(1, 2) : args.filter((word) => !isFlag(word));
  if (args[0] === '-p' && name !== 'read') return;
  if (names.some((word) => guardVariable.test(word) || (name === 'unset' && mentionsUs(word)))) {
    objectToVariable(scope.line);
  }
  if (/^(export|readonly|declare|typeset|local)$/.test(name)) return;
  for (const variable of names) assign(scope, variable, [madeFrom(scope.stdin, args.join(' '))]);
}

function noteFiles(name: string, args: string[], { line }: Scope): void {
  if (programs.namesOnly.has(name)) return;
  const operands = args.filter((word) => !isFlag(word));
  const isCopy = /^(cp|ln|install)$/.test(name);
  const changes =
    programs.changesFiles.has(name) ||
    (/^(sed|perl|yq)$/.test(name) && args.some((word) => /^(-\w*i|--in-?place)/.test(word)));
  // The first word of a search is its pattern.
  const paths = /^([ef]?grep|rg|ag)$/.test(name) ? operands.slice(1) : operands;
  for (const [index, path] of paths.entries()) {
    line.files.push({ path, access: changes && (!isCopy || index === paths.length - 1) ? 'write' : 'read' });
  }
  if (isCopy && operands.slice(0, -1).some(isOurProgram)) line.copies.add(baseName(operands.at(-1) ?? ''));
}

/** Runs what the line itself has defined under this name, if anything. */
function runDefined(argv: string[], scope: Scope): string | undefined {
  const { line } = scope;
  const [program = ''] = argv;
  const defined = line.functions.get(program);
  if (defined) {
    defined.isCalled = true;
    // Within its own body, the name means the program that the function stands in for.
    line.functions.delete(program);
    const output = line.walk(defined.body, deeper(scope, { params: [...argv] }));
    line.functions.set(program, defined);
    return output;
  }
  const script = line.written.get(baseName(program));
  return script === undefined || isOurProgram(program) ? undefined : runScript(script, scope, argv);
}

function runBuiltin(name: string, args: string[], scope: Scope): string | undefined {
  if (name === 'eval') return runScript(args.join(' '), scope);
  if (name === 'source' || name === '.') return runShell(args, scope);
  if (name === 'shift') {
    // How often it runs is not known.
    scope.params.splice(1, Infinity, unknownWords + madeFrom(scope.params.join(' ')));
  } else if (name === 'set') {
    const start = args.findIndex((word, index) => !isFlag(word) && !/^[-+]\w*o$/.test(args[index - 1] ?? ''));
    if (start >= 0) scope.params.splice(1, Infinity, ...args.slice(start));
  } else if (programs.setsVariables.has(name) || (name === 'printf' && args[0] === '-v')) {
    setVariables(name, args, scope);
  } else return undefined;
  return '';
}

/** Follows one command whose words are expanded, and gives what it prints. */
export function runProgram(argv: string[], scope: Scope): string {
  const { line } = scope;
  const [program, ...args] = argv;
  if (program === undefined) return '';
  spend(scope, 1 + argv.length / 16);
  const name = baseName(program).replace(/\.exe$/i, '');

  const known = runDefined(argv, scope) ?? runBuiltin(name, args, scope);
  if (known !== undefined) return known;
  if (isOurProgram(program) || line.copies.has(name)) {
    return invoke(args, program === 'n8nctl' && scope.depth === 0 ? 'direct' : 'indirect', scope);
  }
  if (programs.shells.has(name)) return runShell(args, scope);
  if (programs.schedulers.has(name)) return runScript(scope.stdin, scope);
  if (name === 'find') return runFind(args, scope);
  if (name === 'command' && /^-p?[vV]/.test(args[0] ?? '')) return outputOf('which', args, scope);

  const wrapped = unwrap(name, args, scope);
  if (wrapped) return wrapped.commands.map((command) => runProgram(command, wrapped.scope)).join('');

  noteFiles(name, args, scope);
  const onlyWith = Object.hasOwn(programs.runsOnlyWith, name) ? programs.runsOnlyWith[name] : undefined;
  if (
    programs.runsNothing.has(name) ||
    programs.managesPackages.test(`${name} ${args[0]}`) ||
    (onlyWith && !args.some((word) => onlyWith.test(word)))
  ) {
    return outputOf(name, args, scope);
  }
  if (isUnknown(name)) {
    if (/\uE002|^[\uE000\uE001]*n8nctl([\uE000\uE001]|$)/i.test(name))
      objectAsUndecidable(line, 'it runs text that is only made when the line runs');
    line.invocations.push({ args, how: 'unnamed' });
  }
  if (programs.interpreter.test(name)) {
    const file = args.map((word) => line.written.get(baseName(word)) ?? '');
    runCode(name, [...args.filter((word) => /[\s(]/.test(word)), ...file, scope.stdin].join('\n'), scope);
    runArguments(
      name,
      args.filter((word) => !/[("'`].*n8nctl/s.test(word)),
      scope,
    );
  } else if (name === 'parallel') {
    runArguments(
      name,
      [...args.map((word) => word.replace(/\{[\d./#]*\}|^:::+$/g, unknown)), unknown],
      scope,
    );
  } else {
    if (name === 'su' && args.every((word) => !/\s/.test(word))) runScript(scope.stdin, scope);
    runArguments(name, args, scope);
  }
  return madeFrom(scope.stdin, args.join(' '));
}
