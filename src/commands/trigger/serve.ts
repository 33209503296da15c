import { defineHandler } from '../../core/command.ts';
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

export const serve = defineHandler({
  async run(input: ServeInput, ctx): Promise<void> {
    const address = parseAddress(input.listen);
    const place = placeOf(input.config, ctx);
    const config = await loadConfig(place);
    const summary = `serve ${count(config.sources.size, 'source')} on ${input.listen}`;
    await ctx.permit({ effect: 'write', summary });

    await withLedger(config, (ledger) =>
      new Daemon(ledger, config, place, ctx).serve(address, input.drainTimeout),
    );
  },
});
