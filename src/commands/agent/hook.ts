import { readFileSync, writeFileSync } from 'node:fs';
import { type CommandTree, defineHandler } from '../../core/command.ts';
import { CliError, messageOf } from '../../core/errors.ts';
import { findFolders } from '../../core/folders.ts';
import type { Env } from '../../core/surroundings.ts';
import type { Guard } from '../../guard/classify.ts';
import { hookAnswer, largestPayloadBytes } from '../../guard/hook.ts';
import type { HostName } from '../../guard/hosts/names.ts';
import { alwaysReads, type Reading } from '../../guard/invocation.ts';
import { agentPolicyOf } from '../../guard/policy.ts';
import { reach, withHelpFlag } from '../kit/locate.ts';
import { parseArguments } from '../kit/parser.ts';
import { withAliases } from './aliased.ts';

interface HookInput {
  host: HostName;
  allWrites: boolean | undefined;
}

function readArguments(args: readonly string[], tree: CommandTree): Reading {
  const { noun, spec, head, rest } = reach(withHelpFlag(args), tree);
  // Parsing is most of the work on a long script, and cannot change the verdict on these.
  if (spec && alwaysReads(spec))
    return { spec, head, globals: {}, input: {}, unknownFlags: [], extraWords: [] };
  try {
    return { noun, spec, head, ...parseArguments(spec, rest) };
  } catch {
    // The last flag lacks its value, which must not change the verdict.
    return { noun, spec, head, ...parseArguments(spec, [...rest, 'value']) };
  }
}

export function guardFor(tree: CommandTree, env: Env, allWrites = false): Guard {
  const aliased = withAliases(tree, env);
  return {
    tree,
    read: (args) => readArguments(args, aliased),
    policy: allWrites ? 'all-writes' : (agentPolicyOf(env) ?? 'default'),
    folders: findFolders(env),
  };
}

/** The hook as the installed scripts call it. It runs before shell calls, so it skips the command frame. */
export function answerAtOnce({ host, allWrites }: HookInput, tree: CommandTree, env: Env): number {
  try {
    const payload = readFileSync(0);
    if (payload.length > largestPayloadBytes) {
      throw new CliError('usage', 'The call is larger than the limit of 16 MiB.', '');
    }
    const answer = hookAnswer(payload.toString(), host, guardFor(tree, env, allWrites));
    if (answer) writeFileSync(1, `${JSON.stringify(answer)}\n`);
    return 0;
  } catch (error) {
    // The one exit code on which every host blocks the call.
    writeFileSync(2, `n8nctl guard: ${messageOf(error)}\n`);
    return 2;
  }
}

export const hook = defineHandler({
  async run({ host, allWrites }: HookInput, ctx) {
    const { readUserFile } = await import('../../core/store/user-files.ts');
    const payload = await readUserFile(ctx, '-', largestPayloadBytes);
    return hookAnswer(payload, host, guardFor(ctx.tree, ctx.env, allWrites));
  },
  view: (answer) => JSON.stringify(answer),
});
