import { catalog } from './commands/catalog.ts';
import { helpText } from './commands/kit/help.ts';
import { standardOutput } from './commands/kit/output.ts';
import { version } from './core/version.ts';

/** `n8nctl help workflows run` is `n8nctl workflows run --help`. */
const withHelpFlag = (argv: string[]) => (argv[0] === 'help' ? [...argv.slice(1), '--help'] : argv);

async function main(argv: string[]): Promise<number> {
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
  const { runCommandLine } = await import('./commands/kit/cli.ts');
  return runCommandLine(argv, catalog, env);
}

// All output has been written by now. A connection attempt that timed out must not keep the process alive.
main(withHelpFlag(process.argv.slice(2))).then((code) => process.exit(code));
