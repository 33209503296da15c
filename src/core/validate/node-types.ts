import type { Catalog } from '../nodes/catalog.ts';
import {
  basePackage,
  builtInPackages,
  type NodeType,
  packageOf,
  type Variant,
  variantOf,
  versionsOf,
} from '../nodes/types.ts';
import type { WorkflowNode } from '../workflows/types.ts';
import { error, info, type Report, warning } from './rules.ts';

export const offByDefault = new Set([`${basePackage}.executeCommand`, `${basePackage}.localFileTrigger`]);

const teach = 'run `n8nctl nodes update --from DIR` with the folder it is installed in';

/** Names that tools and models write for the built-in packages, and that no community package has. */
const misnamedPackage = /^(|(@?n8n\/)?(n8n-)?(nodes?-)?(base|langchain))$/i;

function reportUnknownType({ type }: WorkflowNode, catalog: Catalog, report: Report): void {
  const origin = packageOf(type);
  if (!builtInPackages.includes(origin) && !misnamedPackage.test(origin)) {
    const message = `The community node type ${type} is not in the catalog, so its parameters were not checked.`;
    report(['type'], info('unknown-type', message, `To check them, ${teach}.`));
    return;
  }
  const namesakes = catalog.named(type);
  const guess = catalog.closestTo(type);
  const suggestion = guess
    ? `Did you mean "${guess}"?`
    : `Find it with \`n8nctl nodes search\`. If your n8n is newer than the catalog, ${teach}.`;
  const repair = namesakes.length === 1 ? namesakes[0] : undefined;
  report(['type'], error('unknown-type', `There is no node type ${type}.`, suggestion, repair));
}

/** The node's type, if the catalog has it. */
export function checkType(node: WorkflowNode, catalog: Catalog, report: Report): NodeType | undefined {
  const known = catalog.get(node.type);
  if (!known) reportUnknownType(node, catalog, report);
  else if (known.removed) {
    const message = `n8n 2 no longer has the ${known.label} node.`;
    report(['type'], warning('unavailable-node', message, 'Replace it before you upgrade from n8n 1.'));
  } else if (offByDefault.has(node.type)) {
    const message = `n8n 2 switches the ${known.label} node off by default.`;
    report(['type'], warning('unavailable-node', message, 'Allow it with the NODES_EXCLUDE setting of n8n.'));
  }
  return known;
}

/** The variant to check the node against; for an unlisted version, the one before it in the same major version. */
export function checkVersion(
  { typeVersion }: WorkflowNode,
  known: NodeType,
  catalog: Catalog,
  report: Report,
): Variant | undefined {
  const exact = variantOf(known, typeVersion);
  if (exact) return exact;

  if (typeVersion === undefined) {
    const message = 'The node has no typeVersion, so its parameters were not checked.';
    report([], warning('unknown-version', message, `Add one. The current version is ${known.latest}.`));
    return undefined;
  }
  const versions = versionsOf(known);
  const choices = `Use one of ${versions.join(', ')}`;
  if (typeVersion > Math.max(...versions)) {
    const message = `Version ${typeVersion} of ${known.label} is newer than the catalog (${catalog.sourceOf(known.type)}).`;
    report(
      ['typeVersion'],
      warning('unknown-version', message, `${choices}; or, if your n8n has it, ${teach}.`),
    );
  } else {
    // n8n also adds versions to an older line, such as 2.4 after 3 is out, but one step at a time.
    const mayBeNew = versions.includes(Math.round(typeVersion * 10 - 1) / 10);
    const level = known.exactVersions && !mayBeNew ? error : warning;
    report(
      ['typeVersion'],
      level('unknown-version', `${known.label} has no version ${typeVersion}.`, `${choices}.`),
    );
  }
  return variantOf(
    known,
    versions.findLast((version) => version < typeVersion && version >= Math.floor(typeVersion)),
  );
}
