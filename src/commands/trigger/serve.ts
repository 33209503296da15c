import { setFlagsFromString } from 'node:v8';
import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { count } from '../../core/text.ts';
import { loadConfig } from '../../core/triggers/config/load.ts';
import { placeOf } from '../../core/triggers/config/place.ts';
import { Daemon } from '../../core/triggers/daemon.ts';
import { withLedger } from '../../core/triggers/ledger/ledger.ts';
import { parseAddress } from '../../core/triggers/sources/listener.ts';

interface ServeInput {
  listen: string;
  drainTimeout: number;
  console: boolean | undefined;
  consolePort: number | undefined;
  config: string | undefined;
}

async function openConsole({ config, consolePort: port, drainTimeout: drainMs }: ServeInput, ctx: Context) {
  const web = await (await import('../console/server.ts')).startConsole(ctx, { config, port, drainMs });
  ctx.ui.note(`The console is at ${web.url} (keep that URL to yourself).`);
  return web;
}

export const serve = defineHandler({
  async run(input: ServeInput, ctx): Promise<void> {
    if (input.consolePort !== undefined && !input.console)
      throw new CliError('usage', '--console-port needs --console.', 'Add it.');
    const address = parseAddress(input.listen);
    const config = await loadConfig(placeOf(input.config, ctx));
    const summary = `serve ${count(config.sources.size, 'source')} on ${input.listen}`;
    await ctx.permit({ effect: 'write', summary });

    // Under a flood V8 would let short-lived garbage take 40 MB more, and every fork would have to copy it.
    setFlagsFromString('--semi-space-growth-factor=1 --heap-growing-percent=30');
    const web = input.console ? await openConsole(input, ctx) : undefined;
    await withLedger(config, (ledger) =>
      new Daemon(ledger, config, ctx).serve(address, input.drainTimeout),
    ).finally(() => web?.close());
  },
});
