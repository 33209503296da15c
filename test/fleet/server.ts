import { createStub, page, reply } from '../support/stub.ts';
import { chain } from '../support/workflows.ts';

export const ago = (ms) => new Date(Date.now() - ms).toISOString();
export const minutes = 60_000;
export const hours = 60 * minutes;

/** A stored workflow that was published a week ago. */
export function published(id, nodes, settings = {}) {
  const graph = chain(id, nodes, settings);
  const workflowPublishHistory = [{ event: 'activated', createdAt: ago(168 * hours) }];
  const activeVersion = { ...graph, versionId: 'v1', workflowPublishHistory };
  return {
    ...graph,
    id,
    active: true,
    versionId: 'v1',
    activeVersionId: 'v1',
    activeVersion,
    triggerCount: 1,
    updatedAt: ago(168 * hours),
  };
}

export function run(workflowId, ageMs, more = {}) {
  const startedAt = ago(ageMs);
  const stoppedAt = new Date(Date.parse(startedAt) + 10).toISOString();
  return { workflowId, status: 'success', mode: 'trigger', startedAt, stoppedAt, ...more };
}

export const failedRun = (workflowId, ageMs, message, more = {}) =>
  run(workflowId, ageMs, {
    status: 'error',
    mode: 'webhook',
    data: { resultData: { error: { message }, lastNodeExecuted: 'Step' } },
    ...more,
  });

/**
 * Serves histories that a real n8n would take days to build. Executions are given oldest first, and numbered
 * from 1. Single resources are asked for only where the test adds them with `on`. `unlisted` ones follow
 * them, as a queue does. With `workflows: null` only the list of executions is served.
 */
export async function historyServer({
  workflows = [],
  executions = [],
  unlisted = workflows && [],
  headers = {},
}) {
  const stub = await createStub();
  const stored = executions.map((execution, index) => ({ id: String(index + 1), ...execution })).reverse();
  function listExecutions(request, response) {
    const { status, workflowId, includeData, cursor = Infinity, limit } = request.query;
    const matching = stored.filter(
      (one) =>
        Number(one.id) < Number(cursor) &&
        (status ? one.status === status : one.status !== 'running') &&
        (workflowId ?? one.workflowId) === one.workflowId,
    );
    const items = matching
      .slice(0, limit)
      .map((one) => (includeData === 'true' ? one : { ...one, data: undefined }));
    reply(200, page(items, matching.length > limit ? items.at(-1).id : null), headers)(request, response);
  }
  stub.on('GET /api/v1/executions', listExecutions, { times: Infinity });
  if (workflows) stub.on('GET /api/v1/workflows', page(workflows), { times: Infinity });
  if (unlisted) {
    // Ids are tried two at a time, until a pair has no queued execution.
    const tried = (Math.ceil(unlisted.length / 2) + 1) * 2;
    for (let index = 0; index < tried; index++) {
      const id = String(stored.length + index + 1);
      const answer = unlisted[index] ? { id, ...unlisted[index] } : reply(404, { message: 'Not Found' });
      stub.on(`GET /api/v1/executions/${id}`, answer);
    }
  }
  return Object.assign(stub, { stored });
}
