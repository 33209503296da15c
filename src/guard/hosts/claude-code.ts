import { homedir } from 'node:os';
import { join } from 'node:path';
import type { AgentPolicy } from '../../core/context.ts';
import { registryFile } from '../../core/folders.ts';
import { type JsonObject, valueAt } from '../../core/json.ts';
import { shellWord } from '../../core/text.ts';
import { agentPolicyOf } from '../policy.ts';
import { currentText, listOf, planSettings, readSettings, sectionOf } from '../settings/files.ts';
import { hookScriptName, planHookScript, registerHook } from './hook-file.ts';
import { type Finding, fromHome, type Host, mergeInto, obstacle, type Place, type Setup } from './host.ts';
import { type Decision, decisions, globsOf, shellRules, toolRules } from './rules.ts';

export const claudeFolder = ({ scope, root, env }: Place): string =>
  scope === 'project' ? join(root, '.claude') : env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude');

const hookFile = (place: Place) => join(claudeFolder(place), 'hooks', hookScriptName);
const settingsFile = (place: Place) => join(claudeFolder(place), 'settings.json');

/** In a rule, one leading slash means the project and two mean the root of the file system. */
const rulePath = (path: string) => fromHome(path).replace(/^\//, '//');

function protections(setup: Setup): string[] {
  const own = setup.scope === 'project' ? '/.claude' : rulePath(claudeFolder(setup));
  return [
    `Read(${rulePath(registryFile(setup.folders))}*)`,
    `Edit(${rulePath(setup.folders.config)}/**)`,
    `Edit(${own}/settings*.json)`,
    `Edit(${own}/hooks/${hookScriptName})`,
  ];
}

function permissions(setup: Setup, policy: AgentPolicy, decision: Decision): string[] {
  // Only our own server's tools are allowed, but they ask or are denied under any server's name.
  const server = decision === 'allow' ? 'n8nctl' : '*';
  const tools = toolRules(setup.tree, policy).filter((rule) => rule.decision === decision);
  return [
    ...globsOf(shellRules(setup.tree, policy), decision).map((glob) => `Bash(${glob})`),
    ...tools.map(({ tool }) => `mcp__${server}__${tool}`),
    ...(decision === 'deny' ? protections(setup) : []),
  ];
}

function configure(settings: JsonObject, setup: Setup): void {
  const env = sectionOf(settings, 'env');
  const earlier = agentPolicyOf(env as Record<string, string>);
  env.N8NCTL_AGENT_POLICY = setup.policy;
  const inProject = `"$CLAUDE_PROJECT_DIR/.claude/hooks/${hookScriptName}"`;
  registerHook(settings, setup.scope === 'project' ? inProject : shellWord(hookFile(setup)));
  for (const decision of decisions) {
    mergeInto(
      listOf(sectionOf(settings, 'permissions'), decision),
      permissions(setup, setup.policy, decision),
      earlier ? permissions(setup, earlier, decision) : [],
    );
  }
}

const plan = (setup: Setup) => [
  planHookScript(hookFile(setup), 'claude-code', setup),
  planSettings(settingsFile(setup), (settings) => configure(settings, setup), 'Claude Code'),
];

const subfolderGap = "Claude Code ignores a project's settings when it is started in a subfolder.";

function inspect(place: Place, cwd: string): Finding[] {
  const findings: Finding[] = [];

  // The first of these to set a value wins.
  const layers = [
    join(place.root, '.claude', 'settings.local.json'),
    ...(['project', 'user'] as const).map((scope) => settingsFile({ ...place, scope })),
  ].map((path) => ({ path, settings: readSettings(path) }));
  const setter = (key: string) => layers.find(({ settings }) => valueAt(settings, key) !== undefined);
  const hooksSwitch = setter('disableAllHooks');
  if (hooksSwitch?.settings.disableAllHooks)
    findings.push(obstacle(`${hooksSwitch.path} turns hooks off.`, 'Remove "disableAllHooks".'));
  const policyKey = 'env.N8NCTL_AGENT_POLICY';
  const policy = setter(policyKey);
  if (policy && !valueAt(policy.settings, policyKey))
    findings.push(obstacle(`${policy.path} empties N8NCTL_AGENT_POLICY.`, 'Remove that entry.'));

  if (place.scope === 'project' && currentText(hookFile({ ...place, scope: 'user' })) === undefined) {
    findings.push({
      check: 'subfolders',
      status: cwd === place.root ? 'warning' : 'failed',
      detail: subfolderGap,
      hint: `Start it in ${place.root}, or add a guard with --scope user.`,
    });
  }
  return findings;
}

export const claudeCode: Host = {
  title: 'Claude Code',
  defaultScope: 'project',
  hookFile,
  plan,
  nextSteps: ({ scope }) => [
    scope === 'project'
      ? `Start Claude Code again in this folder. ${subfolderGap} --scope user has no such gap.`
      : 'Start Claude Code again.',
  ],
  inspect,
};
