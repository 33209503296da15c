import { existsSync } from 'node:fs';
import { secretVariables } from '../config/secrets.ts';
import type { ProcedureSink, SessionSink } from '../config/types.ts';
import type { Result } from '../ledger/run.ts';
import type { Job } from './job.ts';
import { type Program, runProgram } from './process-group.ts';

/** Linux refuses to start a program with a variable of 128 KiB. */
const largestVariableBytes = 120 * 1024;

/** By its path where it has the usual one, since a procedure may set a PATH of its own. */
const bash = existsSync('/bin/bash') ? '/bin/bash' : 'bash';

const runVariables = ({ run }: Job) => ({ N8NCTL_TRIGGER_SOURCE: run.source, N8NCTL_TRIGGER_RUN_ID: run.id });

export function runProcedure(sink: ProcedureSink, job: Job): Promise<Result> {
  const { payload } = job;
  const env = {
    ...job.ctx.env,
    ...sink.env,
    ...runVariables(job),
    N8NCTL_TRIGGER_PAYLOAD: Buffer.byteLength(payload) <= largestVariableBytes ? payload : undefined,
  };
  return runProgram({ ...sink, argv: [bash, '-lc', sink.command], env, stdin: payload }, job);
}

/** Claude Code attaches the file that an `@path` word names. As `\u0040` it is the same JSON, and only text. */
const withoutMentions = (json: string) => json.replace(/(?<![\w.+-])@/g, '\\u0040');

function policyVariables({ policy = 'all-writes' }: SessionSink, { ctx }: Job): Record<string, string> {
  // A guarded project sets N8NCTL_AGENT_POLICY itself, so the second variable is the one that binds.
  if (policy === 'all-writes' || ctx.agentPolicy === 'all-writes')
    return { N8NCTL_AGENT_POLICY: 'all-writes', N8NCTL_UNATTENDED: '1' };
  return policy === 'default' ? { N8NCTL_AGENT_POLICY: 'default' } : {};
}

type Launch = Omit<Program, 'argv'>;

async function hostCommand(sink: SessionSink, policy: Record<string, string>, launch: Launch, job: Job) {
  const preset = (flag: string) => (sink.preset ? [flag, sink.preset] : []);
  switch (sink.host) {
    case 'claude-code':
      return [
        sink.program ?? 'claude',
        '-p',
        '--settings',
        JSON.stringify({ env: policy }),
        ...preset('--agent'),
      ];
    case 'codex': {
      const settings = Object.entries(policy).flatMap(([name, value]) => [
        '-c',
        `shell_environment_policy.set.${name}="${value}"`,
      ]);
      return [
        sink.program ?? 'codex',
        'exec',
        '--skip-git-repo-check',
        ...settings,
        ...preset('--profile'),
        '-',
      ];
    }
    case 'opencode': {
      // OpenCode 2 hands the work to a background service, which neither the policy nor a timeout would reach.
      const program = sink.program ?? 'opencode';
      const asking = { ...launch, stdin: '', captureChars: 100_000 };
      const help = await runProgram({ ...asking, argv: [program, 'run', '--help'] }, job);
      const standalone = help.error || help.output?.includes('--standalone') ? ['--standalone'] : [];
      return [program, 'run', ...standalone, ...preset('--agent')];
    }
  }
}

export async function runSession(sink: SessionSink, job: Job): Promise<Result> {
  const policy = policyVariables(sink, job);
  // OpenCode takes its folder from PWD.
  const env: Record<string, string | undefined> = { ...job.ctx.env, PWD: sink.cwd };
  for (const name of [...job.config.sources.values()].flatMap(secretVariables)) env[name] = undefined;
  Object.assign(env, runVariables(job), policy);

  const stdin = sink.prompt.replace(/\{\{\s*payload\s*\}\}/g, () => withoutMentions(job.payload));
  const launch = { ...sink, env, stdin, expectExitCode: 0 };
  const argv = (await hostCommand(sink, policy, launch, job)) as Program['argv'];
  return runProgram({ ...launch, argv }, job);
}
