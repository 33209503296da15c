// The least that a Node program must do for each job of the gitops suite: node gitops-floor.cjs JOB ARGUMENT...
const { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } = require('node:fs');
const { request } = require('node:http');
const { join } = require('node:path');

function api(method, path, body) {
  const headers = { 'x-n8n-api-key': process.env.N8N_API_KEY, 'content-type': 'application/json' };
  return new Promise((resolve, reject) => {
    request(`${process.env.N8N_URL}/api/v1${path}`, { method, headers }, async (reply) => {
      const text = Buffer.concat(await reply.toArray()).toString();
      if (reply.statusCode === 200) resolve(JSON.parse(text));
      else reject(new Error(text));
    }).end(body && JSON.stringify(body));
  });
}

const writable = ({ name, nodes, connections, settings }) => ({ name, nodes, connections, settings });
const filesIn = (folder) =>
  readdirSync(folder).flatMap((name) => (name === 'n8nctl.lock' ? [] : join(folder, name)));

async function list(cursor = '') {
  const { data, nextCursor } = await api('GET', `/workflows?limit=250${cursor}`);
  return nextCursor ? data.concat(await list(`&cursor=${encodeURIComponent(nextCursor)}`)) : data;
}

const jobs = {
  list,
  async save(folder) {
    mkdirSync(folder);
    for (const { id } of await list())
      writeFileSync(
        join(folder, `${id}.json`),
        JSON.stringify(await api('GET', `/workflows/${id}`), null, 2),
      );
  },
  async create(folder) {
    for (const path of filesIn(folder))
      await api('POST', '/workflows', writable(JSON.parse(readFileSync(path))));
  },
  async update(...ids) {
    for (const id of ids) {
      const workflow = writable(await api('GET', `/workflows/${id}`));
      // n8n does less for a save that leaves the nodes as they are.
      workflow.nodes[0].position[1]++;
      await api('PUT', `/workflows/${id}`, workflow);
    }
  },
  convert(folder) {
    const { parse, stringify } = require('yaml');
    for (const path of filesIn(folder)) {
      const text = readFileSync(path, 'utf8');
      if (path.endsWith('.json')) writeFileSync(`${path}.yaml`, stringify(JSON.parse(text)));
      else writeFileSync(`${path}.json`, JSON.stringify(parse(text), null, 2));
      rmSync(path);
    }
  },
};

jobs[process.argv[2]](...process.argv.slice(3));
