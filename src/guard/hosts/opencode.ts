import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { AgentPolicy } from '../../core/context.ts';
import { ownCommand } from '../../core/installation.ts';
import { type JsonObject, valueAt } from '../../core/json.ts';
import { planFile, planSettings, readSettings, sectionOf } from '../settings/files.ts';
import { fillTemplate, hookArguments, installedPolicy, relevance } from './hook-file.ts';
import { fromHome, type Host, type Place, type Setup } from './host.ts';
import { type Decision, decisions, decisionWithoutFlags, globsOf, shellRules, toolRules } from './rules.ts';

type Rules = Map<string, Decision>;

const askingCommand = 'true n8nctl changes something';

const folderOf = ({ scope, root, env }: Place) =>
  scope === 'project' ? root : join(env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'opencode');

export function openCodeConfig(place: Place): string {
  const commented = join(folderOf(place), 'opencode.jsonc');
  return existsSync(commented) ? commented : join(folderOf(place), 'opencode.json');
}

const hookFile = (place: Place) =>
  join(folderOf(place), place.scope === 'project' ? '.opencode' : '', 'plugins', 'n8nctl-guard.js');

const matches = (glob: string, text: string) =>
  new RegExp(
    `^${glob
      .replace(/[^\w*?]/g, '\\$&')
      .replaceAll('?', '.')
      .replaceAll('*', '.*')}$`,
    's',
  ).test(text);

/** The last match wins, so the strictest rules go last. */
const ordered = (patterns: (decision: Decision) => string[]): Rules =>
  new Map(decisions.flatMap((decision) => patterns(decision).map((pattern) => [pattern, decision] as const)));

const bashRules = ({ tree }: Setup, policy: AgentPolicy) =>
  ordered((decision) => [
    ...globsOf(shellRules(tree, policy), decision),
    ...(decision === 'ask' ? [askingCommand] : []),
  ]);

const toolsWith = (decision: Decision, { tree }: Setup, policy: AgentPolicy) =>
  toolRules(tree, policy).flatMap((rule) => (decisionWithoutFlags(rule) === decision ? rule.tool : []));

const mcpRules = (setup: Setup, policy: AgentPolicy) =>
  ordered((decision) =>
    toolsWith(decision, setup, policy).map((tool) => `${decision === 'allow' ? 'n8nctl' : '*'}_${tool}`),
  );

/** Whether the user has already denied what a rule of ours covers, or asked about it by name. */
function isOverruled(pattern: string, decision: Decision, theirs: [string, unknown][]): boolean {
  const [glob, value] = theirs.findLast(([each]) => matches(each, pattern) || matches(pattern, each)) ?? [];
  if (value === 'deny') return decision !== 'deny';
  return value === 'ask' && decision === 'allow' && Boolean(glob?.includes('n8n'));
}

/** Puts our rules behind the user's, but never so that they loosen a denial. */
function mergeRules(section: JsonObject, wanted: Rules, earlier?: Rules): void {
  const isOurs = (key: string) => [wanted, earlier].some((rules) => rules?.get(key) === section[key]);
  const theirs = Object.entries(section).filter(([key]) => !isOurs(key));
  const ours = [...wanted].filter(([pattern, decision]) => !isOverruled(pattern, decision, theirs));

  const bears = ([glob]: [string, unknown]) =>
    isOurs(glob) || ours.some(([pattern]) => matches(glob, pattern) || matches(pattern, glob));
  const last = Object.entries(section).filter(bears).slice(-ours.length);
  const ourCount = Object.keys(section).length - theirs.length;
  if (ourCount === ours.length && JSON.stringify(last) === JSON.stringify(ours)) return;

  for (const key of Object.keys(section).filter(isOurs)) delete section[key];
  for (const [pattern, decision] of ours) {
    delete section[pattern];
    section[pattern] = decision;
  }
}

/** One word in place of an object is the rule for everything. */
function rulesUnder(parent: JsonObject, key: string, inherited?: unknown): JsonObject {
  const value = parent[key] ?? inherited;
  if (typeof value === 'string') parent[key] = { '*': value };
  return sectionOf(parent, key);
}

function configure(config: JsonObject, setup: Setup): void {
  const earlier = installedPolicy(hookFile(setup));
  const rules = (of: typeof bashRules) => [of(setup, setup.policy), earlier && of(setup, earlier)] as const;
  const denials = (...patterns: string[]): Rules => new Map(patterns.map((pattern) => [pattern, 'deny']));
  // A project's object would replace one word in the user's own settings, and so stop their prompts.
  const user = readSettings(openCodeConfig({ ...setup, scope: 'user' }));

  // OpenCode would add this itself.
  config.$schema ??= 'https://opencode.ai/config.json';
  const permission = rulesUnder(config, 'permission', user.permission);
  const section = (key: string) => rulesUnder(permission, key, valueAt(user, `permission.${key}`));
  mergeRules(section('bash'), ...rules(bashRules));
  mergeRules(section('edit'), denials('*opencode.json', '*opencode.jsonc', '*n8nctl-guard.js'));
  mergeRules(section('external_directory'), denials(`${fromHome(setup.folders.config)}/*`));
  mergeRules(permission, ...rules(mcpRules));
}

function plan(setup: Setup) {
  const plugin = fillTemplate('plugin.js.txt', {
    COMMAND: JSON.stringify(ownCommand()),
    ARGUMENTS: JSON.stringify(hookArguments('opencode', setup.policy)),
    POLICY: JSON.stringify(setup.policy),
    TOOLS: JSON.stringify(toolsWith('ask', setup, setup.policy)),
    RELEVANT: relevance(setup.tree),
    ASK: askingCommand,
  });
  return [
    planFile(hookFile(setup), plugin),
    planSettings(openCodeConfig(setup), (config) => configure(config, setup)),
  ];
}

export const openCode: Host = {
  title: 'OpenCode',
  defaultScope: 'project',
  hookFile,
  plan,
  nextSteps: () => ['Start OpenCode again.'],
  inspect: () => [],
};
