import type { CommandTree } from '../../core/command.ts';
import type { AgentPolicy } from '../../core/context.ts';
import { ownCommand, readAsset } from '../../core/installation.ts';
import { type JsonObject, valueAt } from '../../core/json.ts';
import { shellWord } from '../../core/text.ts';
import { currentText, listOf, type PlannedFile, planFile, sectionOf } from '../settings/files.ts';
import type { Setup } from './host.ts';
import type { HostName } from './names.ts';

export const hookScriptName = 'n8nctl-guard.sh';

/**
 * Matches the JSON of every tool call on which the classifier may have an opinion, so that the others need
 * not start Node. It reads the same to `sed -E` and to JavaScript.
 */
export function relevance({ nouns }: CommandTree): string {
  const quoting = String.raw`[\\"'$nN]*`;
  // A match starts at the last of these before the noun, which keeps the search linear.
  const marks = '$`*?)';
  const spellings = nouns.flatMap(({ name, aliases = [] }) => [name, ...aliases]);
  return [
    ['8', '[cC]', '[tT]', '[lL]'].join(quoting),
    '_n8n_',
    // Escapes that could spell the name.
    String.raw`[$]'[^']*\\\\[0-9xuU]|\\u00[3-7]`,
    // A program that a variable, a substitution or a glob names, then any flags, then a noun.
    `[${marks}][^ ${marks}]* +(-[^ ${marks}]+ +([^ ${marks}-][^ ${marks}]* +)?)*(api|${spellings.join('|')}) `,
    String.raw`\.claude|\.codex|opencode|instances\.json|triggers\.yaml`,
  ].join('|');
}

export const hookArguments = (host: HostName, policy: AgentPolicy): string[] => [
  ...['agent', 'hook', '--host', host],
  ...(policy === 'all-writes' ? ['--all-writes'] : []),
];

export const fillTemplate = (name: string, values: Record<string, string>): string =>
  readAsset(`templates/guard/${name}`)
    .toString()
    .replace(/\{\{([A-Z]+)\}\}/g, (_, key) => values[key] as string);

/** The policy for which this hook file was written; undefined where there is none. */
export function installedPolicy(hookFile: string): AgentPolicy | undefined {
  const text = currentText(hookFile);
  if (text === undefined) return undefined;
  return text.includes('--all-writes') ? 'all-writes' : 'default';
}

export function planHookScript(path: string, host: HostName, { tree, policy }: Setup): PlannedFile {
  const script = fillTemplate('hook.sh', {
    RELEVANT: shellWord(relevance(tree)),
    COMMAND: ownCommand().map(shellWord).join(' '),
    ARGUMENTS: hookArguments(host, policy).join(' '),
  });
  return { ...planFile(path, script), mode: 0o755 };
}

const isOurs = (hook: unknown) => String(valueAt(hook, 'command')).includes(hookScriptName);

/** Our hook among the groups of Claude Code's or Codex's `hooks.PreToolUse`. */
export function findHook(settings: JsonObject) {
  const groups = [valueAt(settings, 'hooks.PreToolUse') ?? []].flat() as JsonObject[];
  for (const [groupIndex, group] of groups.entries()) {
    const hooks = [valueAt(group, 'hooks') ?? []].flat() as JsonObject[];
    const index = hooks.findIndex(isOurs);
    if (index >= 0) return { group, groupIndex, hook: hooks[index] as JsonObject, index };
  }
  return undefined;
}

/** `script` is a shell word. The hook sees the shell, our MCP tools and any `otherTools`. */
export function registerHook(settings: JsonObject, script: string, ...otherTools: string[]): void {
  const matcher = ['Bash', ...otherTools, 'mcp__.*__n8n_.*'].join('|');
  // Releases that do not know `onFailure` block only on exit code 2.
  const hook = { type: 'command', command: `sh ${script} || exit 2`, timeout: 30, onFailure: 'block' };
  const found = findHook(settings);
  if (found) {
    found.group.matcher = matcher;
    Object.assign(found.hook, hook);
  } else listOf(sectionOf(settings, 'hooks'), 'PreToolUse').push({ matcher, hooks: [hook] });
}
