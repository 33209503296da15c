import { CliError } from '../core/errors.ts';
import { isObject, tryParseJson } from '../core/json.ts';
import { shellWord } from '../core/text.ts';
import { classifyLine, classifyTool, type Guard } from './classify.ts';
import type { HostName } from './hosts/names.ts';
import type { Verdict } from './policy.ts';
import { isPlainLine } from './shell/plain.ts';

/** Far above what a model writes in one call. */
export const largestPayloadBytes = 16 * 1024 * 1024;

/** Codex takes "ask" for a failed hook. Its rules do the asking, so a write must be in a form that they see. */
function forCodex(verdict: Verdict, isSeenByRules: boolean): Verdict | undefined {
  if (verdict.decision === 'deny') return verdict;
  if (isSeenByRules) return undefined;
  return {
    decision: 'deny',
    reason:
      `${verdict.reason} Codex can only ask the user about it in plain form: \`n8nctl <noun> <verb>\` first, ` +
      'then flags and literal values, with no variable, glob, redirection, loop, wrapper or alias.',
  };
}

function verdictOn(payload: string, host: HostName, guard: Guard): Verdict | undefined {
  const call = tryParseJson(payload);
  if (!isObject(call) || !(typeof call.tool_name === 'string' || isObject(call.tool_input))) {
    throw new CliError(
      'usage',
      'The input is not a tool call.',
      'An agent host runs this, with JSON on stdin.',
    );
  }
  const name = String(call.tool_name ?? 'Bash');
  if (/(^|_)n8n_/.test(name)) {
    const verdict = classifyTool(name, call.tool_input, guard);
    return verdict && host === 'codex' ? forCodex(verdict, true) : verdict;
  }
  const command = isObject(call.tool_input) ? call.tool_input.command : undefined;
  if (typeof command !== 'string') {
    if (!/^(bash|shell)$/i.test(name)) return undefined;
    throw new CliError('usage', 'The shell call has no command.', 'It is expected in tool_input.command.');
  }
  // Codex has no rules for files, and offers its patch tool as a shell command too.
  if (name === 'apply_patch') return classifyLine(`${name} ${shellWord(command)}`, guard);
  const ruling = classifyLine(command, guard);
  return ruling && host === 'codex'
    ? forCodex(ruling, ruling.isLiteral === true && isPlainLine(command))
    : ruling;
}

/** What a PreToolUse hook prints for a host's payload; undefined where it has no opinion. */
export function hookAnswer(payload: string, host: HostName, guard: Guard) {
  const verdict = verdictOn(payload, host, guard);
  if (!verdict) return undefined;
  const advice = verdict.decision === 'deny' ? ' If it must be done this way, ask the user to do it.' : '';
  return {
    hookSpecificOutput: {
      hookEventName: 'PreToolUse',
      permissionDecision: verdict.decision,
      permissionDecisionReason: `n8nctl guard: ${verdict.reason}${advice}`,
    },
  };
}
