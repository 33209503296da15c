import { timeCases } from '../cases.mjs';
import { chain, node, sandboxWithHistory, webhook } from '../history.mjs';

/** Ids from here on are those that the cases make. */
const firstOwnId = 10_000;

export async function run() {
  const n8n = await sandboxWithHistory();
  const pause = node('Pause', 'wait', 1.1, { amount: 1, unit: 'hours' });
  await n8n.publish(chain('waiting', [webhook('waiting'), pause]));
  n8n.forNumbers(1, 1, ["update execution_entity set status = 'success' where id = 1"]);

  let nextId = firstOwnId;
  /** Makes these the only failures, and gives their ids. */
  function fail(amount, daysAgo) {
    // The retries of earlier runs have taken the ids in between.
    nextId += 1000;
    n8n.forNumbers(1, 1, [`delete from execution_entity where id >= ${firstOwnId}`]);
    n8n.copyExecution(nextId, nextId + amount - 1, "'error'", daysAgo);
    return Array.from({ length: amount }, (_, index) => nextId + index);
  }

  async function startWaiting() {
    fail(1);
    await fetch(`${n8n.url}/webhook/waiting`, { method: 'POST' });
    for (;;) {
      const [found] = (await n8n.api('GET', '/executions?status=waiting')).data;
      if (found) return found.id;
    }
  }

  const onOne = (verb, ourFlags = '', theirFlags = '') => ({
    ours: (id) => `execution ${verb} ${id}${ourFlags}`,
    theirs: (id) => `execution ${verb} ${id}${theirFlags}`,
    prepare: () => fail(1)[0],
  });
  const inBulk = (words, request) => ({
    ours: () => `execution ${words}`,
    floor: (ids) => ['/executions?limit=250', ...ids.map(request)],
    runs: 1,
  });
  const casesFor = (many) => ({
    'executions get': onOne('get', '', ' --includeData'),
    'executions get --node': onOne('get', ' --node Refuse', ' --includeData'),
    'executions stop': { ...onOne('stop'), prepare: startWaiting },
    'executions retry': { ...onOne('retry'), exitCode: 1 },
    'executions delete': onOne('delete', ' --yes'),
    'executions wait': {
      ours: (id) => `execution wait ${id}`,
      floor: (id) => `/executions/${id}?includeData=true`,
      prepare: () => fail(1)[0],
      exitCode: 1,
    },
    'executions watch, to its first line': {
      ours: () => 'execution watch --limit 1',
      floor: () => '/executions?limit=100',
      prepare: startWaiting,
    },
    [`executions retry of ${many}`]: {
      ...inBulk('retry --all', (id) => `POST /executions/${id}/retry`),
      prepare: () => fail(many),
      exitCode: 1,
    },
    [`executions prune of ${many}`]: {
      ...inBulk('prune --older-than 30d --yes', (id) => `DELETE /executions/${id}`),
      prepare: () => fail(many, 60),
    },
  });

  let stored = 1;
  for (const size of [500, 5000]) {
    n8n.copyExecution(stored + 1, size, "'success'");
    stored = size;
    await timeCases(`among ${size}`, n8n.env, casesFor(size / 100));
  }
}
