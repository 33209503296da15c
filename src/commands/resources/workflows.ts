import { defineHandler } from '../../core/command.ts';
import { capabilitiesOf } from '../../core/n8n/capabilities.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { transfer } from '../../core/projects.ts';
import { read, readPages, route } from '../../core/resources/resource.ts';
import { formatAge } from '../../core/time.ts';
import { findWorkflow } from '../../core/workflows/lookup.ts';
import { beginChange } from '../../core/workflows/snapshots.ts';
import type { Workflow } from '../../core/workflows/types.ts';
import { liveVersionId } from '../../core/workflows/versions.ts';
import { type Maybe, toldTransfer } from './handlers.ts';

interface Version {
  versionId: string;
  createdAt: string;
}

const marked = (version: Version, workflow: Workflow) => ({
  ...version,
  published: version.versionId === liveVersionId(workflow),
  current: version.versionId === workflow.versionId,
});

async function* versionsOf(n8n: N8n, workflow: Workflow, limit: Maybe<number>) {
  const target = route`GET /workflows/${workflow.id}/history`;
  for await (const version of readPages<Version>(n8n, "listing a workflow's versions", target, { limit })) {
    yield marked(version, workflow);
  }
}

async function oneVersion(n8n: N8n, workflow: Workflow, versionId: string) {
  const newer = route`GET /workflows/${workflow.id}/versions/${versionId}`;
  const target = (await capabilitiesOf(n8n)).has(newer.template)
    ? newer
    : route`GET /workflows/${workflow.id}/${versionId}`;
  return marked(await read<Version>(n8n, 'workflow versions', target), workflow);
}

export const history = defineHandler({
  async run(input: { workflow: string; versionId: Maybe; limit: Maybe<number> }, ctx) {
    const n8n = await ctx.n8n();
    const workflow = await findWorkflow(n8n, input.workflow);
    return input.versionId
      ? oneVersion(n8n, workflow, input.versionId)
      : versionsOf(n8n, workflow, input.limit);
  },
  columns: [
    { key: 'versionId' },
    {
      key: 'state',
      value: ({ published, current }: ReturnType<typeof marked>) =>
        published ? 'published' : current ? 'draft' : '',
    },
    { key: 'name' },
    { key: 'authors' },
    { key: 'createdAt', header: 'CREATED', text: ({ createdAt }: Version) => formatAge(createdAt) },
  ],
  idOf: ({ versionId }: Version) => versionId,
});

export const move = defineHandler({
  async run(input: { workflow: string; to: string }, ctx) {
    const n8n = await ctx.n8n();
    const workflow = await findWorkflow(n8n, input.workflow);
    return transfer(n8n, {
      target: route`PUT /workflows/${workflow.id}/transfer`,
      singular: 'workflow',
      item: workflow,
      to: input.to,
      before: (summary) => beginChange(n8n, workflow, { action: 'transfer', summary }),
    });
  },
  view: toldTransfer,
});
