import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseFilter } from '../../src/core/data-tables/filter.ts';
import { readRows } from '../../src/core/data-tables/rows.ts';
import { gather } from '../../src/core/streams.ts';
import { createUser } from '../support/cli.ts';
import { createStub, page, reply } from '../support/stub.ts';

const table = {
  id: 't1',
  name: 'orders',
  columns: [
    { name: 'status', type: 'string' },
    { name: 'total', type: 'number' },
  ],
};

test.each([
  ['status=open', 'status', 'eq', 'open'],
  ['Status != "a, total>1"', 'status', 'neq', 'a, total>1'],
  ['status=007', 'status', 'eq', '007'],
  ['status=https://example.com/?a=b', 'status', 'eq', 'https://example.com/?a=b'],
  ['status=null', 'status', 'eq', null],
  ['status="null"', 'status', 'eq', 'null'],
  ['status=""', 'status', 'eq', ''],
  ['status~late', 'status', 'ilike', 'late'],
  ['total>=10.5', 'total', 'gte', 10.5],
  ['total<-1', 'total', 'lt', -1],
  ['createdAt<2027-01-01', 'createdAt', 'lt', '2027-01-01T00:00:00.000Z'],
])('reads the filter %s', async (text, columnName, condition, value) => {
  expect(await parseFilter([text], table)).toEqual({
    type: 'and',
    filters: [{ columnName, condition, value }],
  });
});

test.each([
  ['status!=', 'has no value'],
  ['status!=open and total>10', 'several conditions'],
  ['status!=open,total>10', 'several conditions'],
  ['total', 'cannot be read'],
  ['status=>a', 'cannot be read'],
  ['total>ten', 'is not a number'],
  ['total>null', 'compares with no value'],
  ['total~1', 'looks for text'],
  ['state=open', 'does not have'],
  ['{"filters":[]}', 'no list'],
  ['{"type":"OR","filters":[{"columnName":"total","value":1}]}', 'unknown "type"'],
])('refuses the filter %s', async (text, message) => {
  await expect(parseFilter([text], table)).rejects.toThrow(message);
});

test('an export gives every row once and in order, whatever the gaps, while read rows are deleted', async () => {
  const stretch = fc.record({ rows: fc.nat(1500), step: fc.constantFrom(1, 1, 2, 900) });
  await fc.assert(
    fc.asyncProperty(
      fc.array(stretch, { maxLength: 4 }),
      fc.option(fc.integer({ min: 1, max: 900 }), { nil: undefined }),
      async (stretches, limit) => {
        let last = 0;
        const ids = stretches.flatMap(({ rows, step }) => Array.from({ length: rows }, () => (last += step)));
        const stored = new Set(ids);
        let requests = 0;
        async function get(_, query) {
          requests++;
          const [{ value: after }, { value: upTo } = { value: last }] = JSON.parse(query.filter).filters;
          const found = [...stored].filter((id) => id > after && id <= upTo);
          return page(
            found.slice(0, query.limit).map((id) => ({ id })),
            found.length > query.limit ? 'more' : null,
          );
        }
        const seen = [];
        for await (const { id } of readRows({ get }, table, { limit })) stored.delete(id) && seen.push(id);
        expect(seen).toEqual(ids.slice(0, limit));
        expect(requests).toBeLessThanOrEqual(ids.length / 200 + 5 * stretches.length + 1);
      },
    ),
    { seed: 6, numRuns: 40 },
  );
});

test('a page that fails ends the export with its error', async () => {
  const full = page(
    Array.from({ length: 250 }, (_, index) => ({ id: index + 1 })),
    'more',
  );
  const replies = [full];
  const get = async () => replies.pop() ?? Promise.reject(new Error('gone'));
  await expect(gather(readRows({ get }, table))).rejects.toThrow('gone');
});

test('an empty table exports its CSV header', async () => {
  const stub = (await createStub())
    .on('GET /api/v1/data-tables', page([table]))
    .on('GET /api/v1/data-tables/t1/rows', page([]));
  expect(await createUser(stub.env).run(['dt', 'rows', 'orders', '-o', 'csv'])).toMatchObject({
    code: 0,
    stdout: 'id,status,total,createdAt,updatedAt\n',
  });
});

const csv = (rows) => `total\n${Array.from({ length: rows }, (_, index) => index).join('\n')}\n`;

test('an import that fails part-way says how to resume, and resuming sends the rest', async () => {
  const stub = (await createStub())
    .on('GET /api/v1/data-tables', page([table]), { times: 2 })
    .on('POST /api/v1/data-tables/t1/rows', { success: true, insertedRows: 5000 })
    .on('POST /api/v1/data-tables/t1/rows', reply(400, { message: 'Data table size limit exceeded' }))
    .on('POST /api/v1/data-tables/t1/rows', { success: true, insertedRows: 2 });
  const user = createUser(stub.env);
  const args = ['data-tables', 'add-rows', 'orders', '--file', user.write('rows.csv', csv(5002))];

  const failed = await user.run(args);
  expect(failed.code).toBe(1);
  expect(failed.stderr).toMatch(/size limit exceeded\. 5000 of 5002 rows were added.*--skip 5000\./s);

  expect(await user.json([...args, '--skip', '5000'])).toMatchObject({ insertedRows: 2 });
  expect(JSON.parse(stub.requests.at(-1).text)).toEqual({ data: [{ total: 5000 }, { total: 5001 }] });
});

test('a bad value after the first batch stops an import before anything is written', async () => {
  const stub = (await createStub()).on('GET /api/v1/data-tables', page([table]));
  const result = await createUser(stub.env).run(['dt', 'add-rows', 'orders', '-f', '-'], {
    stdin: `${csv(6000)}x\n`,
  });
  expect(result.code).toBe(2);
  expect(result.stderr).toContain('line 6002, column "total"');
});

test.each([
  ['tr_TR.UTF-8', 'Asia/Kathmandu'],
  ['ar_EG.UTF-8', 'Pacific/Kiritimati'],
  ['de_DE.UTF-8', 'America/St_Johns'],
])('a file gives the same rows in %s and %s', async (LC_ALL, TZ) => {
  const columns = [...table.columns, { name: 'invoiced', type: 'date' }];
  const stub = (await createStub())
    .on('GET /api/v1/data-tables', page([{ ...table, columns }]))
    .on('POST /api/v1/data-tables/t1/rows', { insertedRows: 2 });
  const user = createUser({ ...stub.env, LC_ALL, TZ });
  const text = '\ufeffSTATUS;TOTAL;INVOICED\r\nCafe\u0301;1.234,5;31.01.2027\r\n東京;2;2027-03-14 02:30\r\n';
  await user.json(['dt', 'add-rows', 'orders', '--file', user.write('März 2027.csv', text)]);
  expect(JSON.parse(stub.requests.at(-1).text).data).toEqual([
    { status: 'Cafe\u0301', total: 1234.5, invoiced: '2027-01-31T00:00:00.000Z' },
    { status: '東京', total: 2, invoiced: '2027-03-14T02:30:00.000Z' },
  ]);
});
