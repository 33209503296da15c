import { formatCatalog } from './catalog-file.ts';
import { findPackages, readPackage } from './packages.ts';
import { builtInPackages } from './types.ts';

function readBuiltIn(folder: string) {
  const found = findPackages(folder);
  return Promise.all(
    builtInPackages.map((name) => {
      const wanted = found.find((candidate) => candidate.name === name);
      if (!wanted) throw new Error(`${folder} has no ${name}`);
      return readPackage(wanted, []);
    }),
  );
}

/** The shipped catalog: the types of a current n8n, and those that only n8n 1.x has, marked as removed. */
export async function generateCatalog(currentFolder: string, formerFolder: string): Promise<Buffer> {
  const current = await readBuiltIn(currentFolder);
  const former = await readBuiltIn(formerFolder);
  const kept = new Set(current.flatMap(({ types }) => types.map(({ type }) => type)));
  for (const [index, { types }] of former.entries()) {
    const removed = types.filter(({ type }) => !kept.has(type));
    current[index]?.types.push(...removed.map((type) => ({ ...type, removed: true as const })));
  }
  const names = (packages: typeof current) =>
    packages.map(({ name, version }) => `${name}@${version}`).join(' and ');
  const origin = `Facts taken from the npm packages ${names(current)}; removed types from ${names(former)}.`;
  return formatCatalog(origin, current);
}
