import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { csvLines } from '../../src/commands/kit/render/csv.ts';
import { rowsOfText } from '../../src/core/data-tables/row-files.ts';
import { batchesOf } from '../../src/core/data-tables/rows.ts';
import { gather } from '../../src/core/streams.ts';

const table = {
  id: 't1',
  name: 'orders',
  columns: [
    { name: 'order_no', type: 'string' },
    { name: 'total', type: 'number' },
    { name: 'paid', type: 'boolean' },
    { name: 'due', type: 'date' },
  ],
};
const read = async (text, notation) => gather(await rowsOfText(text, 'rows', table, notation));
const seeded = { seed: 6, numRuns: 200 };

describe('a file as people save it', () => {
  const rows = [
    { order_no: '007', total: 1234.5, paid: true, due: '2027-01-31T00:00:00.000Z' },
    { order_no: 'b', total: -2, paid: false, due: null },
  ];
  const files = {
    clean: 'order_no,total,paid,due\n007,1234.5,true,2027-01-31\nb,-2,false,\n',
    'German Excel': 'Order No;TOTAL;Paid;Due\r\n007;1.234,50;WAHR;31.01.2027\r\n;;;\r\nb;-2;FALSCH;\r\n\r\n',
    'US Excel': 'order_no,total,paid,due,,\r\n007,"1,234.50",TRUE,1/31/2027 12:00 AM,,\r\nb,-2,FALSE,,,',
    'French grouping': 'order_no;total;paid;due\n007;1\u202f234,5;VRAI;31/01/2027\nb;-2;FAUX;\n',
    'declared delimiter': 'sep=;\n\norder_no;total;paid;due\n007;1234,5;1;2027-01-31\nb;-2;0;\n',
    tabs: 'order_no\ttotal\tpaid\tdue\r007\t1234.5\tyes\t2027-01-31 01:00+01:00\rb\t-2\tno\t\r',
    'all quoted':
      '"order_no","total","paid","due"\n"007","1234.5","true","2027-01-31"\n"","","",""\n"b","-2","false",""',
    'typed with spaces': 'order_no, total, paid, due\n007, 1234.5, true, "2027-01-31"\nb, -2, false, \n',
    'system columns':
      'id,order_no,total,paid,due,createdAt\n9,007,1234.5,true,2027-01-31,x\n10,b,-2,false,,y\n',
    JSON: JSON.stringify(rows, null, 2),
    "n8n's wrapper": JSON.stringify({ data: rows, nextCursor: null }),
    'JSON Lines': `${rows.map((row, id) => JSON.stringify({ id, ...row })).join('\r\n\r\n')}\r\n`,
  };
  test.each(Object.entries(files))('gives the clean rows: %s', async (_, text) => {
    expect(await read(text)).toEqual(rows);
  });
});

test.each([
  ['total;paid\n1,234;1', {}, { total: 1.234, paid: true }],
  ['total,paid\n1.234,1', {}, { total: 1.234, paid: true }],
  ['total;paid\n1.234;1\n2.5;1', {}, { total: 1.234, paid: true }],
  ['total;paid\n1.234;1', { decimal: 'comma' }, { total: 1234, paid: true }],
  ['total\n"1,234"', { decimal: 'point' }, { total: 1234 }],
  ['total\n−2', {}, { total: -2 }],
  ['{"total":1}\r{"total":2}', {}, { total: 1 }],
  ['total\n1,5', {}, { total: 1.5 }],
  ['due\n01/02/2027', { dateOrder: 'mdy' }, { due: '2027-01-02T00:00:00.000Z' }],
  ['due\n02/02/2027 1:05 pm', {}, { due: '2027-02-02T13:05:00.000Z' }],
  ['order_no,total\n5" pipe,""', {}, { order_no: '5" pipe', total: null }],
  ['order_no\n""', {}, { order_no: '' }],
  ['order_no, total\n"a,"",b", 1', {}, { order_no: 'a,",b', total: 1 }],
  ['{"order_no":7,"total":"2.5"}', {}, { order_no: '7', total: 2.5 }],
])('reads %j with %j', async (text, notation, row) => {
  expect((await read(text, notation))[0]).toEqual(row);
});

test.each([
  ['order_no;total\n"a\nb";1,5\n\nc;1.234', 'line 5, column "total": "1.234" is ambiguous'],
  ['order_no,total\na,"1,234"', 'line 2, column "total": "1,234" is ambiguous'],
  ['order_no;total\na;1,234\nb;2.5', 'line 2, column "total": "1,234" is ambiguous'],
  ['due\n01/02/2027', 'line 2, column "due": "01/02/2027" is ambiguous: it may be 2027-02-01 or 2027-01-02'],
  ['due\n2027-02-30', 'is not a date'],
  ['due\n1/2/27', 'is not a date'],
  ['total\n12 EUR', 'is not a number'],
  ['total\n1.23.4', 'is not a number'],
  ['total\n12345678901234567891', 'more digits'],
  ['{"order_no":12345678901234567891}', 'more digits'],
  ['paid\nmaybe', 'is not a boolean'],
  ['order_no,total\na,1,5', 'line 2 has 3 cells'],
  ['order_no,total\na', 'line 2 has 1 cell'],
  ['order_no,total\na,1\n"b,2\n"c",3', 'line 3 has a quoted value'],
  ['order_no,total\na,1\n"b,2\nc,3', 'line 3 has a quoted value'],
  ['total,Total\n1,2', 'names the column "total" twice'],
  ['Report\ntotal,order_no\n1,"a"\n"2",b', 'line 1 (the header) names the column "Report"'],
  ['order_no\ttotal\na\t1.234', 'line 2, column "total": "1.234" is ambiguous'],
  ['order_no,total,paid\na,1.5,1\nb,2,0\nTotal,3.5,\n', 'line 4 is a row of totals'],
  ['order_no;total\na;1.000,10\nb;2,25\n;\nSumme:;1.002,35', 'line 5 is a row of totals'],
  ['due,total\n2027-01-31,1\nGrand Total,1\n2027-01-31,1', 'line 3 is a row of totals'],
  ['order_no,total\na,1\nb,2\n,3', 'line 4 is a row of totals'],
  ['id,order_no,total\n1,a,1\n2,b,2\nTOTAL,,2', 'line 4 is a row of totals'],
  ['paid,order_no\nyes,10\nno,20\nTotal,30', 'line 4 is a row of totals'],
  ['order_no,total\na,1\norder_no,total\nb,2', 'line 3 repeats the header'],
  ['totl\n1', 'names the column "totl"'],
  ['{"total":1}\n{"total":{}}', 'line 2, column "total"'],
  ['{"total":1}\n{"total":', 'line 2 is not valid JSON'],
  ['[{"total":1},2]', 'row 2 is not a row'],
])('refuses %j', async (text, message) => {
  await expect(read(text)).rejects.toMatchObject({
    kind: 'usage',
    message: expect.stringContaining(message),
  });
});

test.each([
  ['order_no,total\nShell,1\nBP,2\nTotal,4', {}],
  ['order_no,total\na,1\nb,2\nc,3', {}],
  ['order_no,total\na,0\nb,0\n,0', {}],
  ['id,order_no,total\n1,a,1\n2,b,2\n3,Total,3', {}],
  ['order_no,total\na,1\nb,2\nTotal,3', { keepTotals: true }],
])('takes every row of %j as data with %j', async (text, notation) => {
  expect(await read(text, notation)).toHaveLength(3);
});

test('YAML keeps the digits of a text column as they were typed', async () => {
  const yaml = '- { order_no: 01234, total: 1.10 }\n- { order_no: 1.10, total: 1e3 }';
  expect(await gather(await rowsOfText(yaml, 'rows.yaml', table))).toEqual([
    { order_no: '01234', total: 1.1 },
    { order_no: '1.10', total: 1000 },
  ]);
});

test.each([
  ['cells', ','.repeat(17 * 1024 * 1024)],
  ['quotes', `1,"${'""'.repeat(8_000_000)}"`],
])('refuses a line with millions of %s', async (_, line) => {
  await expect(read(`total,order_no\n${line}`)).rejects.toMatchObject({ code: 'too_large' });
});

const awkwardText = fc.oneof(
  fc.string({ unit: 'grapheme' }),
  fc.string({ unit: fc.constantFrom(...`"',;\t\r\n =+-@a1`) }),
);
const storedRow = fc.record({
  order_no: fc.option(awkwardText),
  total: fc.option(
    fc.oneof(
      fc.double({ noNaN: true, noDefaultInfinity: true }),
      fc.integer().map((n) => n / 1000),
    ),
  ),
  paid: fc.option(fc.boolean()),
  due: fc.option(
    fc
      .date({ min: new Date('1000-01-01'), max: new Date('9999-01-01'), noInvalidDate: true })
      .map((date) => date.toJSON()),
  ),
});

test('every export reads back as the same values', async () => {
  const columns = ['id', ...table.columns.map(({ name }) => name)].map((key) => ({ key }));
  await fc.assert(
    fc.asyncProperty(fc.array(storedRow, { minLength: 1 }), async (generated) => {
      const rows = JSON.parse(JSON.stringify(generated));
      const exported = rows.map((row, id) => ({ id, ...row }));
      expect(await read(csvLines(exported, columns, true))).toEqual(rows);
      expect(await read(exported.map((row) => JSON.stringify(row)).join('\n'))).toEqual(rows);
    }),
    seeded,
  );
});

test('any text gives rows or a usage error', async () => {
  await fc.assert(
    fc.asyncProperty(awkwardText, async (text) => {
      const kind = await read(`order_no,total\n${text}`).then(
        () => 'usage',
        (error) => error.kind,
      );
      expect(kind).toBe('usage');
    }),
    seeded,
  );
});

test('batches keep every row in order, and stay under 1 MiB', async () => {
  const rows = Array.from({ length: 12_000 }, (_, total) => ({ total, order_no: 'é'.repeat(total % 200) }));
  const batches = await gather(batchesOf(rows));
  expect(Math.max(...batches.map(({ body }) => body.length))).toBeLessThan(1024 * 1024);
  expect(batches.flatMap(({ body }) => JSON.parse(body).data)).toEqual(rows);
});
