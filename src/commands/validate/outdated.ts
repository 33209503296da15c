import { defineHandler } from '../../core/command.ts';
import { openCatalog } from '../../core/nodes/catalog.ts';
import { outdatedNode } from '../../core/validate/outdated.ts';
import { readSources } from '../../core/validate/sources.ts';
import { checkShape } from '../../core/validate/structure.ts';
import type { WorkflowDocument } from '../../core/workflows/types.ts';
import { type RemoteSource, remoteSources } from './input.ts';

interface Input {
  paths: string[] | undefined;
  remote: boolean | undefined;
  breaking: boolean | undefined;
}

export const outdated = defineHandler({
  async *run({ paths = [], remote, breaking }: Input, ctx) {
    const catalog = openCatalog(ctx.folders);
    const skip = (reason: string) => {
      ctx.ui.warn(reason);
      ctx.exitAs('failed');
    };
    const sources: AsyncIterable<RemoteSource> =
      remote || paths.length === 0 ? remoteSources(paths, ctx) : readSources(paths, ctx);

    for await (const { file, workflows, failure, stored } of sources) {
      if (failure && paths.length === 1 && paths[0] === file) throw failure.error;
      if (failure && !failure.isOther) skip(failure.error.message);
      for (const { value } of workflows) {
        const [fault] = checkShape(value);
        if (fault) {
          skip(`Skipped ${file}: ${fault.message}`);
          continue;
        }
        const { name, nodes } = value as WorkflowDocument;
        const place = stored ? { workflow: name, workflowId: stored.id } : { workflow: name || file, file };
        for (const node of nodes) {
          const found = outdatedNode(node, catalog);
          const breaks = found?.status === 'removed' || found?.status === 'off-by-default';
          if (found && (breaks || !breaking)) yield { ...place, ...found };
        }
      }
    }
  },
  columns: ['workflow', 'node', 'type', 'version', 'latest', 'status', 'advice'].map((key) => ({ key })),
  idOf: (row) => row.workflowId ?? row.file,
  empty: 'No node is outdated.',
});
