import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bareRequests, official } from '../cases.mjs';
import { cleanEnv, compare, n8nctl, peakMemoryMb, sandbox, scratch, target } from '../harness.mjs';

const columns = [
  { name: 'customer', type: 'string' },
  { name: 'note', type: 'string' },
  { name: 'total', type: 'number' },
  { name: 'paid', type: 'boolean' },
  { name: 'due', type: 'date' },
];

const rowAt = (index) => ({
  customer: `customer-${index}`,
  note: index % 10 === 0 ? '' : `Order ${index}, sent on time`,
  total: index / 4,
  paid: index % 2 === 0,
  due: new Date(Date.UTC(2027, 0, 1) + index * 60_000).toISOString(),
});

const csvOf = (rows) =>
  [
    columns.map(({ name }) => name).join(),
    ...rows.map(({ customer, note, total, paid, due }) => [customer, `"${note}"`, total, paid, due].join()),
  ].join('\n');

// The floor of an import: node:http on one connection, with nothing checked and nothing printed.
const bareImport = `
const headers = { 'x-n8n-api-key': process.env.N8N_API_KEY, 'content-type': 'application/json' };
const url = process.env.N8N_URL + '/api/v1/data-tables/' + process.argv[1] + '/rows';
const post = (body) => new Promise((resolve, reject) =>
  require('node:http').request(url, { method: 'POST', headers }, async (response) => {
    const text = Buffer.concat(await response.toArray()).toString();
    response.statusCode === 200 ? resolve() : reject(new Error(text));
  }).end(body));
(async () => {
  const rows = JSON.parse(require('node:fs').readFileSync(process.argv[2], 'utf8'));
  for (let at = 0; at < rows.length; at += 5000)
    await post(JSON.stringify({ data: rows.slice(at, at + 5000) }));
})();`;

export async function run() {
  const n8n = sandbox();
  const env = cleanEnv(n8n.env);
  const theirs = (...args) => ({ name: '@n8n/cli, JSON', argv: [...official(), 'data-table', ...args], env });
  const folder = scratch();

  for (const size of [10_000, 100_000]) {
    const { id } = await n8n.api('POST', '/data-tables', { name: `rows${size}`, columns });
    const rows = Array.from({ length: size }, (_, index) => rowAt(index));
    const [json, csv] = ['json', 'csv'].map((ending) => join(folder, `rows.${ending}`));
    writeFileSync(json, JSON.stringify(rows));
    writeFileSync(csv, csvOf(rows));
    const isSmall = size === 10_000;
    const runs = isSmall ? 3 : 1;
    // The large table gets only the floor and CSV, our slower format. @n8n/cli would take minutes over it.
    const ifSmall = (contender) => (isSmall ? [contender] : []);

    const before = () => n8n.api('DELETE', `/data-tables/${id}/rows/clear`);
    const ours = (name, ...args) => ({
      name: `n8nctl, ${name}`,
      argv: [...n8nctl, 'data-tables', ...args],
      env,
    });
    const fromCsv = { ...ours('CSV', 'add-rows', id, '--file', csv), before };
    await compare(
      `Import ${size} rows`,
      [
        { name: 'bare HTTP loop', argv: [process.execPath, '-e', bareImport, id, json], env, before },
        ...ifSmall({ ...theirs('add-rows', id, '--file', json), before }),
        ...ifSmall({ ...ours('JSON', 'add-rows', id, '--file', json), before }),
        fromCsv,
      ],
      { runs },
    );
    await before();
    console.log(`  peak memory, CSV: ${await peakMemoryMb(fromCsv)} MB`);

    const toCsv = ours('CSV', 'rows', id, '-o', 'csv');
    const exports = [...ifSmall(ours('JSON', 'rows', id, '-o', 'json')), toCsv];
    const [floorMs, ...othersMs] = await compare(
      `Export ${size} rows`,
      [
        { name: 'bare HTTP loop', argv: [...bareRequests, `/data-tables/${id}/rows?limit=250`], env },
        ...ifSmall(theirs('rows', id, '--format', 'json')),
        ...exports,
      ],
      { runs },
    );
    target('times the bare loop', Math.max(...othersMs.slice(-exports.length)) / floorMs, { atMost: 1.3 });
    target('peak memory in MB', await peakMemoryMb(toCsv), { atMost: 200 });
  }
}
