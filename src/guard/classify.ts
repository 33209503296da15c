import type { CommandTree } from '../core/command.ts';
import type { AgentPolicy, Folders } from '../core/context.ts';
import { isObject } from '../core/json.ts';
import { judgeInvocation, type ReadArguments, type Ruling } from './invocation.ts';
import { judge, type Verdict } from './policy.ts';
import { fileObjection } from './protected.ts';
import { traceLine } from './shell/trace.ts';
import { toolName } from './tools.ts';

export interface Guard {
  tree: CommandTree;
  read: ReadArguments;
  policy: AgentPolicy;
  folders: Folders;
}

/**
 * The strictest verdict on anything that a shell line may do with n8nctl. Undefined means no opinion: a line
 * is never allowed as a whole, since the guard knows nothing about the rest of it.
 */
export function classifyLine(source: string, { read, policy, folders }: Guard): Ruling | undefined {
  const { invocations, objections, files } = traceLine(source);
  const distinct = new Map(invocations.map((invocation) => [JSON.stringify(invocation), invocation]));
  const rulings = [...distinct.values()].flatMap(
    (invocation) => judgeInvocation(invocation, read, policy) ?? [],
  );
  const denial = rulings.find(({ decision }) => decision === 'deny');
  if (denial) return denial;

  const reason = objections[0] ?? files.map((file) => fileObjection(file, folders.config)).find(Boolean);
  if (reason) return { decision: 'deny', reason };
  const asks = rulings.filter(({ decision }) => decision === 'ask');
  return asks.find(({ isLiteral }) => !isLiteral) ?? asks[0];
}

/** The verdict on an MCP call. Hosts put the server's name, which the user chooses, in front of the tool's. */
export function classifyTool(name: string, input: unknown, { tree, policy }: Guard): Verdict | undefined {
  const spelled = `_${name.replaceAll('-', '_')}`;
  const spec = tree.commands.find((candidate) => spelled.endsWith(`_${toolName(candidate)}`));
  if (!spec) return undefined;
  const args = isObject(input) ? input : {};
  const verdict = judge({ spec, input: args, dryRun: args.dryRun === true }, policy);
  return verdict.decision === 'allow' ? undefined : verdict;
}
