import type { Catalog } from '../nodes/catalog.ts';
import { basePackage, shortName } from '../nodes/types.ts';
import type { WorkflowNode } from '../workflows/types.ts';
import { offByDefault } from './node-types.ts';

export interface OutdatedNode {
  node: string;
  type: string;
  version: number | undefined;
  latest: number;
  /** `removed` and `off-by-default` stop working in n8n 2. The others keep running. */
  status: 'removed' | 'off-by-default' | 'deprecated' | 'old-version';
  advice: string;
}

const successors: Record<string, string> = {
  start: 'manualTrigger or executeWorkflowTrigger',
  cron: 'scheduleTrigger',
  interval: 'scheduleTrigger',
  function: 'code',
  functionItem: 'code',
  htmlExtract: 'html',
  iCal: 'convertToFile',
  itemLists: 'splitOut, aggregate, sort, limit, summarize or removeDuplicates',
  moveBinaryData: 'convertToFile or extractFromFile',
  spreadsheetFile: 'convertToFile or extractFromFile',
  readPDF: 'extractFromFile',
  readBinaryFile: 'readWriteFile',
  readBinaryFiles: 'readWriteFile',
  writeBinaryFile: 'readWriteFile',
  workflowTrigger: 'n8nTrigger',
  manualChatTrigger: 'chatTrigger',
  toolHttpRequest: 'httpRequestTool',
};

export function outdatedNode(node: WorkflowNode, catalog: Catalog): OutdatedNode | undefined {
  const known = catalog.get(node.type);
  if (!known) return undefined;
  const { name, type, typeVersion: version } = node;
  const found = (status: OutdatedNode['status'], advice: string) => ({
    node: name,
    type,
    version,
    latest: known.latest,
    status,
    advice,
  });
  const successor = successors[shortName(type)];
  const replace = successor ? `Use ${successor}.` : 'Replace it.';

  if (known.removed) return found('removed', replace);
  if (type === `${basePackage}.code` && node.parameters?.language === 'python') {
    return found('removed', 'n8n 2 has no Pyodide Python. Use the language pythonNative, or JavaScript.');
  }
  if (offByDefault.has(type)) return found('off-by-default', 'Allow it with NODES_EXCLUDE.');
  if (known.hidden) return found('deprecated', replace);
  const isOld = version !== undefined && version < known.latest;
  return isOld ? found('old-version', 'Add the node anew to upgrade it.') : undefined;
}
