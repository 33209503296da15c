import { valueAt } from '../json.ts';
import type { WorkflowNode } from '../workflows/types.ts';

function namesFrom(node: WorkflowNode, listPath: string, key: string): string[] {
  const entries = valueAt(node.parameters, listPath);
  if (!Array.isArray(entries)) return [];
  return entries.map((entry, index) => {
    const name = valueAt(entry, key);
    return typeof name === 'string' && name !== '' ? name : String(index);
  });
}

/** The names of a branching node's outputs, as far as they are known; undefined for other nodes. */
function branchNames(node: WorkflowNode): string[] | undefined {
  const option = (name: string) => valueAt(node.parameters, `options.${name}`);
  switch (node.type) {
    case 'n8n-nodes-base.if':
      return ['true', 'false'];
    case 'n8n-nodes-base.splitInBatches':
      if ((node.typeVersion ?? 1) < 2) return undefined;
      return node.typeVersion === 2 ? ['loop', 'done'] : ['done', 'loop'];
    case 'n8n-nodes-base.compareDatasets':
      return ['in A only', 'same', 'different', 'in B only'];
    case 'n8n-nodes-base.switch':
      if (node.parameters?.mode === 'expression') return [];
      return [
        ...namesFrom(node, 'rules.values', 'outputKey'),
        ...(option('fallbackOutput') === 'extra' ? ['fallback'] : []),
      ];
    case '@n8n/n8n-nodes-langchain.textClassifier':
      return [
        ...namesFrom(node, 'categories.categories', 'category'),
        ...(option('fallback') === 'other' ? ['other'] : []),
      ];
    case '@n8n/n8n-nodes-langchain.sentimentAnalysis':
    case '@n8n/n8n-nodes-langchain.guardrails':
      return [];
    default:
      return undefined;
  }
}

/** What to write on a connection that leaves by this output, one of `outputs` in use. */
export function outputLabel(node: WorkflowNode | undefined, type: string, index: number, outputs: number) {
  if (type !== 'main') return type === 'ai_languageModel' ? 'model' : type.replace(/^ai_/, '');
  const hasErrorOutput = node?.onError === 'continueErrorOutput';
  const known = node && branchNames(node);
  const names = known ?? (outputs <= (hasErrorOutput ? 2 : 1) ? [''] : []);
  const isErrorOutput = hasErrorOutput && names.length > 0 && index === names.length;
  return names[index] ?? (isErrorOutput ? 'error' : String(index));
}
