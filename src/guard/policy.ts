import {
  commandName,
  type Effect,
  effectOf,
  exceeds,
  flagName,
  isPeopleOnly,
  type RawInput,
  type Spec,
} from '../core/command.ts';
import type { AgentPolicy } from '../core/context.ts';
import { CliError } from '../core/errors.ts';
import type { Instance } from '../core/instances/instance.ts';
import type { Env } from '../core/surroundings.ts';

export interface Verdict {
  decision: 'allow' | 'ask' | 'deny';
  reason: string;
}

export interface Call {
  spec: Spec;
  input: RawInput;
  dryRun: boolean;
}

/** A value that is set but not understood must not switch the policy off. */
export function agentPolicyOf(env: Env): AgentPolicy | undefined {
  // A guarded project's own files set the other variable, which must not loosen an unattended session.
  if (env.N8NCTL_UNATTENDED) return 'all-writes';
  const value = env.N8NCTL_AGENT_POLICY;
  if (!value) return undefined;
  return value === 'default' ? 'default' : 'all-writes';
}

/** Names the flag or argument that makes `holds` true, so that the caller knows what to leave out. */
function causeOf(spec: Spec, input: RawInput, holds: (input: RawInput) => boolean): string {
  const found = Object.entries(spec.input).find(([key]) => holds({ [key]: input[key] }));
  if (!found || holds({})) return '';
  const [key, field] = found;
  if (field.raisesUnless) return `, since its ${key} is not ${field.raisesUnless.join(' or ')}`;
  return `, because of ${flagName(key, field)}`;
}

/** What an agent under this policy may do with the call. */
export function judge({ spec, input, dryRun }: Call, policy: AgentPolicy): Verdict {
  const command = `\`n8nctl ${commandName(spec)}\``;
  if (isPeopleOnly(spec, input)) {
    const cause = causeOf(spec, input, (only) => isPeopleOnly(spec, only));
    return { decision: 'deny', reason: `This use of ${command} is for people only${cause}.` };
  }
  const effect = dryRun ? 'read' : effectOf(spec, input);
  if (effect === 'read') return { decision: 'allow', reason: `${command} only reads.` };
  if (effect === 'destructive') {
    const cause = causeOf(spec, input, (only) => effectOf(spec, only) === effect);
    return { decision: 'deny', reason: `This use of ${command} is destructive${cause}.` };
  }
  return { decision: policy === 'all-writes' ? 'deny' : 'ask', reason: `${command} changes something.` };
}

export function enforceAgentPolicy(call: Call, policy: AgentPolicy | undefined): void {
  const verdict = policy && judge(call, policy);
  if (verdict?.decision !== 'deny') return;
  throw new CliError(
    'refused',
    `${verdict.reason} The agent policy "${policy}" denies it.`,
    'Ask the user to run it in their own terminal.',
    { code: 'policy' },
  );
}

const instanceLimits = { 'read-only': 'read', 'no-destructive': 'write' } as const;

export function enforceInstancePolicy({ policy, alias }: Instance, effect: Effect, summary: string): void {
  if (!policy || !exceeds(effect, instanceLimits[policy])) return;
  throw new CliError(
    'refused',
    `The instance "${alias}" has the policy ${policy}, so n8nctl will not ${summary}.`,
    `A person can lift it with \`n8nctl instances update ${alias} --policy none\`.`,
    { code: 'policy' },
  );
}
