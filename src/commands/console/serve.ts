import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Context } from '../../core/context.ts';
import { type ConsoleOptions, startConsole } from './server.ts';

const openers: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ['open'],
  win32: ['rundll32', 'url.dll,FileProtocolHandler'],
};

function openBrowser(url: string, { env, ui }: Context): void {
  const [program = 'xdg-open', ...args] = env.BROWSER ? [env.BROWSER] : (openers[process.platform] ?? []);
  const giveUp = () => ui.note('No browser could be started. Open the URL yourself.');
  // Detached, so that Ctrl-C does not close the user's browser.
  spawn(program, [...args, url], { env, stdio: 'ignore', detached: true })
    .on('error', giveUp)
    .on('exit', (code) => code && giveUp())
    .unref();
}

export async function run(input: ConsoleOptions & { open: boolean }, ctx: Context) {
  await ctx.permit({ effect: 'read', summary: 'serve the console on 127.0.0.1' });
  const running = await startConsole(ctx, input);

  return (async function* () {
    try {
      yield { url: running.url };
      ctx.ui.note('The console is running. Keep its URL to yourself, and stop it with Ctrl-C.');
      if (input.open) openBrowser(running.oneTimeUrl(), ctx);
      if (!ctx.signal.aborted) await once(ctx.signal, 'abort');
    } finally {
      await running.close();
    }
  })();
}

export const idOf = ({ url }: { url: string }) => url;
export const view = (rows: { url: string }[]) => rows.map(idOf).join('\n');
