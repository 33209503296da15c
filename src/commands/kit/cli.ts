import { type CommandTree, effectOf, type RawInput, type Spec } from '../../core/command.ts';
import type { Session } from '../../core/context.ts';
import { CliError, toCliError } from '../../core/errors.ts';
import { isStream } from '../../core/streams.ts';
import { didYouMean } from '../../core/suggest.ts';
import type { Env } from '../../core/surroundings.ts';
import { agentPolicyOf } from '../../guard/policy.ts';
import { dispatch } from './dispatch.ts';
import { globalFields, outputFormats } from './fields.ts';
import { helpText } from './help.ts';
import { readInput } from './input.ts';
import { interruptSignal } from './interrupts.ts';
import { locate } from './locate.ts';
import { OutputClosed, standardOutput } from './output.ts';
import { helpHint, parseArguments, refuseStrayWords } from './parser.ts';
import { render } from './render/render.ts';
import { type TerminalUi, terminalUi } from './terminal-ui.ts';

function chooseFormat(spec: Spec, flag: string | undefined, env: Env): string | undefined {
  const format = flag ?? (env.N8NCTL_OUTPUT || undefined);
  const known = [...outputFormats, ...(spec.formats ?? [])];
  if (format === undefined || known.includes(format)) return format;
  const source = flag === undefined ? 'N8NCTL_OUTPUT' : '--output';
  throw new CliError(
    'usage',
    `${source} must be one of ${known.join(', ')}.`,
    didYouMean(format, known) + helpHint(spec),
  );
}

/** Without this, a slip in --jq or --columns invites the user to do the write again. */
const afterWriting = (error: CliError) =>
  error.retold(`The command has run, and only its output failed. ${error.message}`);

/** The global flags as far as they can be made out, for reporting a line that cannot be parsed. */
function salvageGlobals(argv: readonly string[]): RawInput {
  try {
    return parseArguments(undefined, argv).globals;
  } catch {
    return argv.length > 0 ? salvageGlobals(argv.slice(0, -1)) : {};
  }
}

/** Runs one command line and gives its exit code. */
export async function runCommandLine(argv: readonly string[], tree: CommandTree, env: Env): Promise<number> {
  const signal = interruptSignal();
  const uiFor = (flags: RawInput, spec?: Spec) =>
    terminalUi(standardOutput(2, env, flags.color !== false), {
      quiet: flags.quiet === true,
      verbose: flags.verbose === true,
      json: /^jsonl?$/.test(String(flags.output ?? env.N8NCTL_OUTPUT)),
      live: spec?.live ?? false,
      signal,
    });
  let ui: TerminalUi | undefined;
  let exitCodeSoFar = () => 0;

  try {
    const located = locate(argv, tree);
    const { spec } = located;
    const parsed = parseArguments(spec, located.rest);
    const stdout = standardOutput(1, env, parsed.globals.color !== false);
    ui = uiFor(parsed.globals, spec);
    if (!parsed.globals.help) refuseStrayWords(spec, parsed);
    if (!spec || parsed.globals.help) {
      await stdout.write(helpText(tree, located, stdout.screen));
      return 0;
    }

    const flags = readInput(globalFields, parsed.globals, helpHint(spec));
    const chosenFormat = chooseFormat(spec, flags.output, env);
    if (flags.jq !== undefined && spec.effect !== 'read')
      await (await import('./render/jq.ts')).checkJq(flags.jq);

    const session: Session = {
      tree,
      env,
      cwd: process.cwd(),
      ui,
      stdin: () => process.stdin,
      signal,
      options: { instance: flags.instance, dryRun: flags.dryRun, yes: flags.yes, timeoutMs: flags.timeout },
      agentPolicy: agentPolicyOf(env),
    };
    const { result, presenter, exitCode } = await dispatch(spec, parsed.input, session);
    exitCodeSoFar = exitCode;

    const { clearProgress } = ui;
    const write = (text: string) => {
      clearProgress();
      return stdout.write(text);
    };
    const { jq, columns } = flags;
    const prefersJson = presenter.prefersJson === 'always' || (presenter.prefersJson && !stdout.isTerminal);
    const format = chosenFormat ?? (prefersJson && !columns && jq === undefined ? 'json' : 'table');
    await render(result, {
      format,
      jq,
      columns,
      live: spec.live ?? false,
      presenter,
      out: { ...stdout, write },
      ui,
    }).catch((error) => {
      const hasWritten = effectOf(spec, parsed.input) !== 'read' && !flags.dryRun && !isStream(result);
      throw hasWritten && error instanceof CliError ? afterWriting(error) : error;
    });
    await ui.finish();
    return exitCode();
  } catch (thrown) {
    ui ??= uiFor(salvageGlobals(argv));
    if (thrown instanceof OutputClosed) {
      await ui.finish();
      return exitCodeSoFar();
    }
    const error = toCliError(thrown);
    if (error.code === 'internal' && thrown instanceof Error) ui.debug(thrown.stack ?? '');
    await ui.finish(error);
    return error.exitCode;
  }
}
