import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { AgentPolicy } from '../../core/context.ts';
import { ownCommand } from '../../core/installation.ts';
import { canonicalJson, isObject, type JsonObject, valueAt } from '../../core/json.ts';
import { shellWord } from '../../core/text.ts';
import { realPath } from '../paths.ts';
import { agentPolicyOf } from '../policy.ts';
import { listOf, planFile, planSettings, readSettings, sectionOf } from '../settings/files.ts';
import { findHook, hookScriptName, planHookScript, registerHook } from './hook-file.ts';
import { type Finding, type Host, mergeInto, obstacle, type Place, type Setup } from './host.ts';
import { decisionWithoutFlags, shellRules, toolRules } from './rules.ts';

export function codexFolder({ scope, root, env }: Place): string {
  if (scope === 'project') return join(root, '.codex');
  // Codex follows the links in this variable, and files its trust under the result.
  return env.CODEX_HOME ? realPath(resolve(root, env.CODEX_HOME)) : join(homedir(), '.codex');
}

const hookFile = (place: Place) => join(codexFolder(place), 'hooks', hookScriptName);
const hooksFile = (place: Place) => join(codexFolder(place), 'hooks.json');
const configFile = (place: Place) => join(codexFolder(place), 'config.toml');

const ruleEndings = {
  allow: 'decision="allow"',
  ask: 'decision="prompt", justification="This n8nctl command changes something."',
  deny: 'decision="forbidden", justification="The n8nctl guard denies this. Ask the user to run it."',
};

function rulesText({ tree, policy }: Setup): string {
  const rules = shellRules(tree, policy).map((rule) => {
    const pattern = ['n8nctl', ...rule.words.map((words) => (words.length === 1 ? words[0] : words))];
    return `prefix_rule(pattern=${JSON.stringify(pattern)}, ${ruleEndings[decisionWithoutFlags(rule)]})\n`;
  });
  return `# \`n8nctl agent guard\` wrote this file. Put rules of your own in another.\n${rules.join('')}`;
}

const guardVariables = ['N8NCTL_AGENT_POLICY', 'N8NCTL_UNATTENDED'];

/** Codex gives a server none of these unless its settings name them. */
const passedVariables = [
  ...guardVariables,
  ...['N8NCTL_HOME', 'XDG_CONFIG_HOME', 'XDG_DATA_HOME'],
  ...['N8N_URL', 'N8N_API_KEY', 'N8NCTL_INSTANCE', 'NODE_EXTRA_CA_CERTS'],
  ...['HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY', 'http_proxy', 'https_proxy', 'no_proxy'],
];

/** Left to itself, Codex runs some writes unasked, and gives up on a run long before the tool does. */
export function completeCodexServer(server: JsonObject, keyVariables: readonly string[] = []): void {
  server.default_tools_approval_mode ??= 'writes';
  server.tool_timeout_sec ??= 330;
  mergeInto(listOf(server, 'env_vars'), [...new Set([...passedVariables, ...keyVariables])], []);
}

/**
 * Where a shell gets only the variables that a list includes, Codex also drops those that its own settings set.
 * Gives the ones of the guard that it would drop.
 */
function droppedVariables(config: JsonObject): string[] {
  const filters = valueAt(config, 'shell_environment_policy.filters');
  const included = isObject(filters)
    ? Object.keys(filters).filter((name) => filters[name] === 'include')
    : [valueAt(config, 'shell_environment_policy.include_only') ?? []].flat();
  return included.length > 0 ? guardVariables.filter((name) => !included.includes(name)) : [];
}

function configure(config: JsonObject, { tree, policy }: Setup): void {
  const shell = sectionOf(config, 'shell_environment_policy');
  const variables = sectionOf(shell, 'set');
  const earlier = agentPolicyOf(variables as Record<string, string>);
  variables.N8NCTL_AGENT_POLICY = policy;
  for (const name of droppedVariables(config)) {
    if (isObject(shell.filters)) shell.filters[name] = 'include';
    else listOf(shell, 'include_only').push(name);
  }

  const server = sectionOf(config, 'mcp_servers', 'n8nctl');
  // Codex does not start with a server that has no command.
  if (server.command === undefined && server.url === undefined) {
    const [command, ...args] = [...ownCommand(), 'mcp', 'start'];
    Object.assign(server, { command, args });
  }
  if (server.default_tools_approval_mode !== 'prompt') server.default_tools_approval_mode = 'writes';
  const denied = (posture: AgentPolicy) =>
    toolRules(tree, posture).flatMap(({ tool, decision }) => (decision === 'deny' ? tool : []));
  mergeInto(listOf(server, 'disabled_tools'), denied(policy), earlier ? denied(earlier) : []);
  if (server.url !== undefined) return;
  completeCodexServer(server);
  sectionOf(server, 'env').N8NCTL_AGENT_POLICY = policy;
}

const plan = (setup: Setup) => [
  planHookScript(hookFile(setup), 'codex', setup),
  planFile(join(codexFolder(setup), 'rules', 'n8nctl.rules'), rulesText(setup)),
  planSettings(
    hooksFile(setup),
    (settings) => registerHook(settings, shellWord(hookFile(setup)), 'apply_patch'),
    'Codex',
  ),
  planSettings(configFile(setup), (config) => configure(config, setup)),
];

const trustHook =
  'Start Codex, type /hooks, and trust the n8nctl hook. Until then Codex skips it without a word.';
const trustProject = 'Start Codex in the project and trust it. Until then Codex reads none of these files.';

/** Codex stores trust as a hash of the entry, under the entry's place in its file. */
function isHookTrusted(place: Place, userConfig: JsonObject): boolean {
  const found = findHook(readSettings(hooksFile(place)));
  const states = valueAt(userConfig, 'hooks.state');
  if (!found || !isObject(states)) return false;
  const { group, groupIndex, hook, index } = found;
  const state = states[`${hooksFile(place)}:pre_tool_use:${groupIndex}:${index}`];
  const entry = { event_name: 'pre_tool_use', matcher: group.matcher, hooks: [{ async: false, ...hook }] };
  const hash = `sha256:${createHash('sha256').update(canonicalJson(entry)).digest('hex')}`;
  return valueAt(state, 'trusted_hash') === hash && valueAt(state, 'enabled') !== false;
}

function inspect(place: Place): Finding[] {
  const userFile = configFile({ ...place, scope: 'user' });
  const user = readSettings(userFile);
  const trust = (check: string, isTrusted: boolean, what: string, hint: string): Finding =>
    isTrusted
      ? { check, status: 'ok', detail: `Codex trusts ${what}.` }
      : { check, status: 'failed', detail: `Codex does not trust ${what}.`, hint };

  const findings = [trust('hook trust', isHookTrusted(place, user), 'the hook', trustHook)];
  if (place.scope === 'project') {
    const level = valueAt(isObject(user.projects) ? user.projects[place.root] : undefined, 'trust_level');
    findings.unshift(trust('project trust', level === 'trusted', place.root, trustProject));
  }
  const hooks = hooksFile(place);
  if (existsSync(hooks) && readFileSync(hooks, 'utf8').startsWith('\uFEFF'))
    findings.push(
      obstacle(`Codex ignores ${hooks}, since it starts with a BOM.`, 'Save it as UTF-8 without one.'),
    );
  for (const path of new Set([userFile, configFile({ ...place, scope: 'project' })])) {
    const config = readSettings(path);
    if (valueAt(config, 'features.hooks') === false)
      findings.push(obstacle(`${path} turns hooks off.`, 'Remove `hooks = false` under [features].'));
    const dropped = droppedVariables(config).join(' and ');
    if (dropped)
      findings.push(
        obstacle(
          `${path} keeps ${dropped} from the shell.`,
          'Include that under [shell_environment_policy].',
        ),
      );
  }
  return findings;
}

export const codex: Host = {
  title: 'Codex',
  defaultScope: 'user',
  hookFile,
  plan,
  nextSteps: ({ scope }) => [...(scope === 'project' ? [trustProject] : []), trustHook],
  inspect,
};
