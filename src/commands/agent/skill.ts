import { homedir } from 'node:os';
import { join } from 'node:path';
import { type CommandTree, defineHandler } from '../../core/command.ts';
import { CliError } from '../../core/errors.ts';
import { claudeFolder } from '../../guard/hosts/claude-code.ts';
import { fillTemplate } from '../../guard/hosts/hook-file.ts';
import type { Scope } from '../../guard/hosts/host.ts';
import type { HostName } from '../../guard/hosts/names.ts';
import { type Decision, decisions, type Rule, shellRules } from '../../guard/hosts/rules.ts';
import { planFile, writePlanned } from '../../guard/settings/files.ts';

const headings = { allow: 'Reads', ask: 'Writes, which the user approves', deny: 'Only for the user to run' };

function commandList(rules: readonly Rule[], wanted: Decision): string {
  const calls = rules.flatMap(({ words, decision, flags }) => {
    const call = words.map(([spelling]) => spelling as string);
    const raised = flags.filter((each) => each.decision === wanted).map(({ flag }) => [...call, flag]);
    return decision === wanted ? [call] : raised;
  });
  const lines = [...new Set(calls.map(([first]) => first))].map((first) => {
    const rests = calls.filter((call) => call[0] === first).map((call) => call.slice(1).join(' '));
    return `- \`${first}\` ${rests.join(', ')}`.trimEnd();
  });
  return `## ${headings[wanted]}\n\n${lines.join('\n')}`;
}

function skillText({ nouns, commands }: CommandTree): string {
  const rules = shellRules({ nouns, commands: commands.filter(({ hidden }) => !hidden) }, 'default');
  return fillTemplate('skill.md', {
    COMMANDS: decisions.map((each) => commandList(rules, each)).join('\n\n'),
  });
}

export const skill = defineHandler({
  async run({ host, scope }: { host: HostName | undefined; scope: Scope }, ctx) {
    if (ctx.agentPolicy) {
      throw new CliError(
        'refused',
        "A skill is among a host's settings, which an agent may not change.",
        'Ask the user to run this in their own terminal.',
        { code: 'policy' },
      );
    }
    // Between them, these two folders reach every host.
    const folders = [
      ...(host === undefined || host === 'claude-code'
        ? [claudeFolder({ scope, root: ctx.cwd, env: ctx.env })]
        : []),
      ...(host === 'claude-code' ? [] : [join(scope === 'project' ? ctx.cwd : homedir(), '.agents')]),
    ];
    const text = skillText(ctx.tree);
    const files = folders.map((folder) => planFile(join(folder, 'skills/n8nctl/SKILL.md'), text));
    const paths = files.map(({ path }) => path).join(' and ');
    await ctx.permit({ effect: 'write', summary: `write ${paths}`, details: { text } });

    const written = [];
    for (const file of files) {
      const status = file.before === undefined ? 'created' : file.before === text ? 'current' : 'replaced';
      written.push({ path: file.path, status, backup: await writePlanned(ctx, file) });
    }
    return written;
  },
  columns: [{ key: 'status' }, { key: 'path' }, { key: 'backup' }],
  idOf: ({ path }) => path,
});
