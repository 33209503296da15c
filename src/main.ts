import { catalog } from './commands/catalog.ts';
import { helpText } from './commands/kit/help.ts';
import { withHelpFlag } from './commands/kit/locate.ts';
import { standardOutput } from './commands/kit/output.ts';
import { version } from './core/version.ts';
import type { HostName } from './guard/hosts/names.ts';

const installedHook = /^agent hook --host (claude-code|codex|opencode)( --all-writes)?$/;

async function main(argv: readonly string[]): Promise<number> {
  const { env } = process;
  const only = argv.length <= 1 ? (argv[0] ?? '--help') : '';

  // These need neither the parser nor any of what runs a command.
  if (['--help', '-h', '--version', '-V', 'version'].includes(only)) {
    const stdout = standardOutput(1, env, true);
    const isHelp = only === '--help' || only === '-h';
    const text = isHelp ? helpText(catalog, { rest: [] }, stdout.screen) : `n8nctl ${version}\n`;
    await stdout.write(text).catch(() => {});
    return 0;
  }
  const [, host, allWrites] = installedHook.exec(argv.join(' ')) ?? [];
  if (host) {
    const { answerAtOnce } = await import('./commands/agent/hook.ts');
    return answerAtOnce({ host: host as HostName, allWrites: Boolean(allWrites) }, catalog, env);
  }
  const { runCommandLine } = await import('./commands/kit/cli.ts');
  const { withAliases } = await import('./commands/agent/aliased.ts');
  return runCommandLine(argv, withAliases(catalog, env), env);
}

// All output has been written by now. A connection attempt that timed out must not keep the process alive.
main(withHelpFlag(process.argv.slice(2))).then((code) => process.exit(code));
