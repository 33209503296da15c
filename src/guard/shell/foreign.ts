// Programs whose arguments the guard cannot parse, and which may run any of them.
import { noteFilesInCode } from './files.ts';
import { interpreter, launchers, shells, textFlag } from './programs.ts';
import {
  deeper,
  guardVariable,
  invoke,
  objectAsUndecidable,
  objectToVariable,
  runScript,
  type Scope,
  spend,
} from './scope.ts';
import { baseName, isFlag, isOurProgram, isUnknown, mayBeOurProgram, mentionsUs, unknown } from './text.ts';

const processCall = /\b(system|popen|exec(Sync|File\w*|[lv]p?e?)?|spawn\w*|shell_exec|shell script)\s*[("'`]/;
const processModule = /\bsubprocess\b|child_process|\b(Deno\.Command|Bun\.\$|os\.execute)/;
const variable = guardVariable.source;
const changesVariable = new RegExp(
  `${variable}\\W{0,3}=(?!=)|\\b(pop|del|delete|unsetenv)\\b.{0,16}${variable}`,
);

function startsPrograms(language: string, code: string): boolean {
  if (/^(perl|ruby|php)$/.test(language) && /`|%x|\bqx\b/.test(code)) return true;
  if (language.endsWith('awk') && /\|\s*("|getline)/.test(code)) return true;
  return processCall.test(code) || processModule.test(code);
}

const isCode = (word: string) => /[("'`]/.test(word);

const wordsIn = (code: string) => code.split(/[\s"'`,[\\]+/).filter(Boolean);

/** As in `run(["n8nctl", *args])`: any list or string in the code may then be the command. */
const takesArgumentsFromElsewhere = /\bn8nctl( \$?\{| ?["'`](?!\s*,\s*\[?\s*["'`]))/;

/** Code in another language is not parsed. If it starts programs, the words after our name are judged. */
function runCode(language: string, code: string, scope: Scope): void {
  noteFilesInCode(code, scope.line);
  if (!startsPrograms(language, code)) return;
  if (changesVariable.test(code)) objectToVariable(scope.line);
  for (const [, words = ''] of code.matchAll(/\bn8nctl(?=["'`\s])(?=([^;&|)\]}\n]{0,500}))/g)) {
    invoke(wordsIn(words), 'argument', scope);
  }
  if (!takesArgumentsFromElsewhere.test(code)) return;
  for (const [, words = ''] of code.matchAll(/[([=+]\s*f?["'`](?=([a-z][^;&|)\]}\n]{0,500}))/g)) {
    spend(scope, 1);
    scope.line.invocations.push({ args: wordsIn(words), how: 'unnamed' });
  }
}

/** Our name where a command would start, as opposed to in the middle of a sentence. */
const readsAsScript =
  /(^|[;&|(\n]|\b(npx|sudo|env|exec|xargs|timeout|nohup|sh|bash)\s[^;\n]{0,80}) ?(\w+=\S{0,200} ){0,9}(\S{0,200}\/)?n8nctl\S*\s/i;

/** The script that an argument holds, if it looks like one. */
function scriptIn(word: string, previous: string, name: string): string | undefined {
  if (!/\s/.test(word) || !mentionsUs(word)) return undefined;
  if (textFlag.test(word) || (textFlag.test(previous) && name !== 'tmux')) return undefined;
  const script = word.replace(/^([\w.-]+=)?!?/, '');
  return launchers.has(name) || readsAsScript.test(script.replace(/[ \t]+/g, ' ')) ? script : undefined;
}

function runArguments(name: string, args: string[], scope: Scope): void {
  const isLauncher = launchers.has(name);
  let isAfterUs = false;
  for (const [index, word] of args.entries()) {
    const previous = args[index - 1] ?? '';
    const mayBeValue = !isLauncher && isFlag(previous) && previous !== '--';
    if (guardVariable.test(/^(?:-e|--\w*env=)?(\w+)=/.exec(word)?.[1] ?? '')) objectToVariable(scope.line);

    // After our name, quoted text is an argument of ours.
    const script = isAfterUs && previous !== '-c' ? undefined : scriptIn(word, previous, name);
    if (script) runScript(script, scope);

    if (isOurProgram(word)) {
      // The search goes on, since this may be a package, a container or a folder that has our name.
      isAfterUs = true;
      const mayBeFolder = !isLauncher && /(?<!bin)\/n8nctl$/.test(word);
      const rest = args.slice(args[index + 1] === '--' ? index + 2 : index + 1);
      invoke(rest, mayBeValue || mayBeFolder ? 'argument' : 'indirect', scope);
    } else if ((shells.has(baseName(word)) && word !== '.') || /^(env|xargs|eval)$/.test(baseName(word))) {
      scope.line.run(args.slice(index), deeper(scope));
      if (!mayBeValue) return;
    }
  }
}

export function runForeign(name: string, args: string[], scope: Scope): void {
  const { line, stdin } = scope;
  if (isUnknown(name)) {
    if (mayBeOurProgram(name)) objectAsUndecidable(line, 'made');
    line.invocations.push({ args, how: 'unnamed' });
  }
  if (name === 'su' && !args.some((word) => /\s/.test(word))) runScript(stdin, scope);

  // It may stand behind another program, as in `uv run python`.
  const language = [name, ...args.map(baseName)].find((word) => interpreter.test(word));
  if (language) {
    const files = args.map((word) => line.written.get(baseName(word)) ?? '');
    runCode(language, [...args.filter(isCode), ...files, stdin].join('\n'), scope);
  }

  let words = args;
  if (language === name) words = args.map((word) => (isCode(word) ? unknown : word));
  else if (name === 'parallel') {
    words = [...args.map((word) => word.replace(/\{[\d./#]*\}|^:::+$/g, unknown)), unknown];
  }
  runArguments(name, words, scope);
}
