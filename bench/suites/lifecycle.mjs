import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compare, scratch, timeOnce } from '../harness.mjs';
import { track, workflow } from '../workflows.mjs';

const runs = 5;

export async function run() {
  const { n8n, command, bareRequest, race } = track();
  const tag = await n8n.api('POST', '/tags', { name: 'timed' });
  const own = (...words) => command(`workflows ${words[0]}`, ['workflows', ...words]);
  const untimed =
    (...words) =>
    async () =>
      void (await timeOnce(own(...words)));

  for (const size of [10, 100]) {
    const name = `sized-${size}`;
    const create = () => n8n.api('POST', '/workflows', workflow(name, size));
    const { id } = await create();
    const path = `/api/v1/workflows/${id}`;
    const file = join(scratch(), 'workflow.json');
    writeFileSync(file, JSON.stringify(workflow(name, size)));

    // The peer sends one request and returns. n8nctl also waits until the webhook answers, or no longer does.
    const raced = {
      publish: { words: ['activate', id], before: untimed('unpublish', id) },
      unpublish: { words: ['deactivate', id], before: untimed('publish', id) },
      tags: { words: ['tags', id] },
      'tags --set': { words: ['tags', id, '--set', tag.id], before: untimed('tags', id, '--set', '') },
      delete: { words: ['delete'], flags: ['--yes'], before: async () => [(await create()).id] },
    };
    for (const [title, { words, flags = [], before }] of Object.entries(raced)) {
      await race(
        `workflows ${title}, ${size} nodes`,
        ['workflow', ...words],
        ['workflows', ...words, ...flags],
        { before, runs, floors: [] },
      );
    }

    // The peer lacks these. Each floor is the one request that does the work.
    const restore = () => n8n.api('PUT', `/workflows/${id}`, workflow(name, size, 'restored'));
    const archive = () => n8n.api('POST', `/workflows/${id}/archive`);
    const unarchive = untimed('unarchive', id);
    const floored = [
      [own('edit', id, '--property', 'Step 1.notes=edited'), bareRequest('PUT', path, file), restore],
      [own('clone', id), bareRequest('POST', '/api/v1/workflows', file)],
      [own('history', id), bareRequest('GET', `${path}/history`)],
      [own('archive', id), bareRequest('POST', `${path}/archive`), unarchive],
      [own('unarchive', id), bareRequest('POST', `${path}/unarchive`), archive],
    ];
    for (const [ours, floor, before] of floored) {
      const contenders = [floor, ours].map((contender) => ({ ...contender, before }));
      await compare(`${ours.name}, ${size} nodes`, contenders, { runs });
    }

    await timeOnce(own('publish', id));
    const draft = { ...own('run', id, '--draft'), name: 'n8nctl: copy, publish, run, report, remove' };
    await compare(`workflows run --draft, ${size} nodes`, [bareRequest('POST', `/webhook/${name}`), draft], {
      runs: 3,
    });
  }
}
