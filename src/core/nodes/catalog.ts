import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Folders } from '../context.ts';
import { readAsset } from '../installation.ts';
import { stampOf } from '../store/stamp.ts';
import { closest } from '../suggest.ts';
import { parseCatalog, type StoredPackage } from './catalog-file.ts';
import { derive } from './derived.ts';
import { type NodeType, packageOf, shortName, type TypeSummary } from './types.ts';

const shippedFile = 'catalog/nodes.bin';

export const userCatalogFile = (folders: Folders): string => join(folders.state, 'nodes.bin');

export function userPackages(folders: Folders): StoredPackage[] {
  const path = userCatalogFile(folders);
  return existsSync(path) ? parseCatalog(readFileSync(path), path) : [];
}

/** Every known node type. Each is parsed when it is first asked for. */
export class Catalog {
  readonly summaries: TypeSummary[] = [];
  private readonly packages: Map<string, StoredPackage>;
  private readonly loaders = new Map<string, () => NodeType>();
  private readonly loaded = new Map<string, NodeType>();
  private byShortName: Map<string, string[]> | undefined;

  /** A later package takes the place of an earlier one of the same name. */
  constructor(packages: StoredPackage[]) {
    this.packages = new Map(packages.map((item) => [item.name, item]));
    for (const { types } of this.packages.values()) {
      for (const { summary, load } of types) {
        this.summaries.push(summary);
        this.loaders.set(summary.type, load);
        for (const suffix of summary.derived ?? []) {
          if (this.loaders.has(summary.type + suffix)) continue;
          this.loaders.set(summary.type + suffix, () => derive(this.get(summary.type) as NodeType, suffix));
        }
      }
    }
  }

  get(type: string): NodeType | undefined {
    const known = this.loaded.get(type);
    if (known) return known;
    const fresh = this.loaders.get(type)?.();
    if (fresh) this.loaded.set(type, fresh);
    return fresh;
  }

  /** The package of this type and its version, if the catalog covers it. */
  sourceOf(type: string): string | undefined {
    const found = this.packages.get(packageOf(type));
    return found && `${found.name} ${found.version}`;
  }

  /** The types with this short name, whatever the package and the letter case. */
  named(type: string): string[] {
    return this.shortNames().get(shortName(type).toLowerCase()) ?? [];
  }

  closestTo(type: string): string | undefined {
    const name = closest(shortName(type), this.shortNames().keys());
    const candidates = name === undefined ? [] : this.named(name);
    return candidates.find((known) => packageOf(known) === packageOf(type)) ?? candidates[0];
  }

  private shortNames(): Map<string, string[]> {
    if (this.byShortName) return this.byShortName;
    this.byShortName = new Map();
    for (const type of this.loaders.keys()) {
      const name = shortName(type).toLowerCase();
      this.byShortName.set(name, this.byShortName.get(name)?.concat(type) ?? [type]);
    }
    return this.byShortName;
  }
}

/** The MCP server asks on every call. */
let lastOpened: { stamp: string; catalog: Catalog } | undefined;

/** The shipped catalog, under the user's own where `folders` is given. */
export function openCatalog(folders?: Folders): Catalog {
  const stamp = folders ? stampOf(userCatalogFile(folders)) : '';
  if (lastOpened?.stamp !== stamp) {
    const shipped = parseCatalog(readAsset(shippedFile), shippedFile);
    lastOpened = { stamp, catalog: new Catalog([...shipped, ...(folders ? userPackages(folders) : [])]) };
  }
  return lastOpened.catalog;
}
