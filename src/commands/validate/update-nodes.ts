import { rmSync } from 'node:fs';
import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { userCatalogFile, userPackages } from '../../core/nodes/catalog.ts';
import { formatCatalog } from '../../core/nodes/catalog-file.ts';
import { findPackages, readPackage } from '../../core/nodes/packages.ts';
import type { NodePackage } from '../../core/nodes/types.ts';
import { writePrivateFile } from '../../core/store/atomic.ts';

function packagesIn(folder: string, ctx: Context) {
  const found = findPackages(ctx.userPath(folder, 'read'));
  if (found.length > 0) return found;
  throw new CliError(
    'usage',
    `${folder} holds no package with n8n nodes.`,
    "Name the folder that n8n is installed in, a community package's own folder, or ~/.n8n/nodes.",
  );
}

export const update = defineHandler({
  async run({ from = [], reset }: { from: string[] | undefined; reset: boolean | undefined }, ctx) {
    const file = userCatalogFile(ctx.folders);
    if (from.length === 0) {
      if (!reset) throw new CliError('usage', 'There is nothing to read.', 'Give --from DIR, or --reset.');
      await ctx.permit({ effect: 'write', summary: 'go back to the built-in node catalog' });
      rmSync(file, { force: true });
      ctx.ui.note('Only the built-in node catalog is in use.');
      return [];
    }

    const found = new Map(from.flatMap((folder) => packagesIn(folder, ctx)).map((item) => [item.name, item]));
    const kept = reset ? [] : userPackages(ctx.folders).filter(({ name }) => !found.has(name));
    await ctx.permit({
      effect: 'write',
      summary: `add ${[...found.keys()].join(', ')} to your node catalog`,
    });
    const packages: NodePackage[] = kept.map((item) => ({
      ...item,
      types: item.types.map(({ load }) => load()),
    }));
    const searched = from.map((folder) => ctx.userPath(folder, 'read'));
    for (const item of found.values()) packages.push(await readPackage(item, searched));
    await writePrivateFile(file, formatCatalog('Made by `n8nctl nodes update`.', packages));
    return packages.map(({ name, version, types }) => ({ name, version, types: types.length }));
  },
  columns: [{ key: 'name' }, { key: 'version' }, { key: 'types' }],
  idOf: ({ name }) => name,
  empty: 'Your own catalog is empty.',
});
