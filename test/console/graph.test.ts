import fc from 'fast-check';
import picocolors from 'picocolors';
import { describe, expect, test } from 'vitest';
import { toDot, toMermaid } from '../../src/core/graph/diagrams.ts';
import { card } from '../../src/core/graph/geometry.ts';
import { layOut } from '../../src/core/graph/layout.ts';
import { toOutline } from '../../src/core/graph/outline.ts';
import { pictureOf, pictureOfExecution } from '../../src/core/graph/picture.ts';
import { toSvg } from '../../src/core/graph/svg.ts';
import { createUser } from '../support/cli.ts';
import { chain, link, node } from '../support/workflows.ts';

const screen = { color: picocolors.createColors(false), width: Infinity };
const step = (name, extra) => node(name, 'noOp', 1, {}, extra);

const branching = {
  name: 'Orders',
  nodes: [
    node('Start', 'manualTrigger', 1),
    node('Paid?', 'if', 2),
    node('Agent', '@n8n/n8n-nodes-langchain.agent', 2),
    node('Model', '@n8n/n8n-nodes-langchain.lmChatOpenAi', 1),
    step('Remind', { disabled: true }),
    node('Note', 'stickyNote', 1),
  ],
  connections: {
    Start: { main: [[link('Paid?')]] },
    'Paid?': { main: [[link('Agent')], [link('Remind')]] },
    Remind: { main: [[link('Paid?')]] },
    Agent: { main: [[link('Gone')]] },
    Model: { ai_languageModel: [[{ node: 'Agent', type: 'ai_languageModel', index: 0 }]] },
  },
};

describe('workflows graph FILE', () => {
  const user = createUser();
  const file = user.write('orders.json', branching);

  test('outlines branches, loops, sub-nodes and a missing node, with no instance', async () => {
    expect((await user.run(['workflows', 'graph', file])).stdout).toBe(`Orders

● Start  manualTrigger
● Paid?  if
├─ true: ● Agent  agent
│    ┆ model: ● Model  lmChatOpenAi
│  ? Gone  missing
└─ false: ○ Remind  noOp  disabled
   ↪ Paid?  (above)
`);
  });

  test.each([
    ['mermaid', 'n1 -->|"false"| n4'],
    ['dot', 'n3 -> n2 [label="model", style=dashed];'],
    ['svg', '<title>Gone — missing</title>'],
  ])('gives %s, also from stdin', async (format, part) => {
    const { stdout } = await user.run(['workflows', 'graph', '-', '-o', format], {
      stdin: JSON.stringify(branching),
    });
    expect(stdout).toContain(part);
  });

  test.each([
    [[], 'nothing to draw'],
    [['absent.json'], 'no such file'],
    [[file, '--execution', '1'], 'A file and --execution'],
    [[file, '--live'], 'A file and --live'],
  ])('refuses %j', async (args, cause) => {
    const { code, stderr } = await user.run(['workflows', 'graph', ...args]);
    expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
  });

  test('draws 1,000 nodes that share an error branch, and refuses one more', async () => {
    const steps = (length) =>
      chain(
        'Long',
        Array.from({ length }, (_, index) => step(`s${index}`)),
      );
    const longest = steps(1000);
    for (const { main } of Object.values(longest.connections)) main.push([link('s999')]);
    const drawn = await user.run(['workflows', 'graph', user.write('long.json', longest), '-o', 'svg']);
    expect(drawn.stdout.match(/class="node /g)).toHaveLength(1000);
    const refused = await user.run(['workflows', 'graph', user.write('long.json', steps(1001))]);
    expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining('1001 nodes')]);
  });
});

test.each([
  [node('A', 'splitInBatches', 3), ['done', 'loop']],
  [node('A', 'splitInBatches', 2), ['loop', 'done']],
  [step('A', { onError: 'continueErrorOutput' }), ['', 'error']],
  [node('A', 'if', 2, {}, { onError: 'continueErrorOutput' }), ['true', 'false', 'error']],
  [
    node('A', 'switch', 3, {
      rules: { values: [{ outputKey: 'vip' }, {}] },
      options: { fallbackOutput: 'extra' },
    }),
    ['vip', '1', 'fallback'],
  ],
  [node('A', 'community.router', 1), ['0', '1']],
])('outputs are named as in the editor: %#', (source, labels) => {
  const connections = { A: { main: labels.map(() => [link('B')]) } };
  expect(pictureOf('', { nodes: [source, step('B')], connections }).edges.map(({ label }) => label)).toEqual(
    labels,
  );
});

test('the first output is drawn uppermost', () => {
  const connections = { If: { main: [[link('Yes')], [link('No')]] } };
  const { centres } = layOut(
    pictureOf('', { nodes: [node('If', 'if', 2), step('Yes'), step('No')], connections }),
  );
  expect(centres.get('Yes').y).toBeLessThan(centres.get('No').y);
});

test('without positions, a first branch goes straight on, and sub-nodes hang below their node', () => {
  const tool = { ai_tool: [[{ node: 'Agent', type: 'ai_tool', index: 0 }]] };
  const graph = {
    nodes: [...branching.nodes, step('Tool')],
    connections: { ...branching.connections, Tool: tool },
  };
  const { centres } = layOut(pictureOf('', graph));
  const start = centres.get('Start');
  const cells = [...centres].map(([name, { x, y }]) => [name, [(x - start.x) / 228, (y - start.y) / 110]]);
  expect(Object.fromEntries(cells)).toEqual({
    Start: [0, 0],
    'Paid?': [1, 0],
    Agent: [2.5, 0],
    Model: [2, 1],
    Tool: [3, 1],
    Gone: [4, 0],
    Remind: [2, 2],
  });
});

describe('positions from the editor', () => {
  const placed = (positions, connections = {}) => {
    const nodes = Object.entries(positions).map(([name, position]) => step(name, { position }));
    return layOut(pictureOf('', { nodes, connections }));
  };

  test('decide where nodes go, whatever the connections suggest', () => {
    const connections = { If: { main: [[link('Yes')], [link('No')]] } };
    const { centres } = placed(
      { If: [-200, 100], Yes: [0, 200], No: [0, 0], Aside: [-200, 300] },
      connections,
    );
    expect(Object.fromEntries(centres)).toEqual({
      If: { x: 116, y: 145 },
      Yes: { x: 344, y: 225 },
      No: { x: 344, y: 65 },
      Aside: { x: 116, y: 305 },
    });
  });

  test('are closed up where they lie far apart', () => {
    const { width, height } = placed({ A: [-1e308, -1e308], B: [1e308, 1e308] });
    expect([Math.round(width), height]).toEqual([716, 370]);
  });

  test.each([[[10, 10]], [undefined], [['0', null]]])(
    'give way to a layout beside a node at %j',
    (position) => {
      const { centres } = placed({ A: [0, 0], B: position }, { B: { main: [[link('A')]] } });
      expect(centres.get('A').x - centres.get('B').x).toBeGreaterThan(card.width);
    },
  );

  test.each([
    ['skips', 'A', 'C'],
    ['leads back past', 'C', 'A'],
  ])('a line that %s a node goes around it', (_, from, to) => {
    const { wires, centres } = placed(
      { A: [0, 0], B: [200, 0], C: [400, 0] },
      { [from]: { main: [[link(to)]] } },
    );
    const levels = wires[0].points.map(({ y }) => y - centres.get('B').y);
    expect(levels).toEqual([0, 0, 47, 47, 0, 0]);
  });
});

test('an execution marks what ran, what failed and the branch that was taken', () => {
  const ran = (main) => [{ executionTime: 3, executionStatus: 'success', data: { main } }];
  const error = { message: 'Quota used up', description: 'Try tomorrow' };
  const runData = { Start: ran([[{}]]), 'Paid?': ran([[{}, {}], []]), Agent: [{ error }] };
  const data = { resultData: { runData, error, lastNodeExecuted: 'Agent' } };
  const picture = pictureOfExecution({ id: '7', status: 'error', workflowData: branching, data });

  expect(picture.nodes.map(({ state }) => state)).toEqual([
    'success',
    'success',
    'error',
    'skipped',
    'disabled',
    'missing',
  ]);
  expect(picture.edges.filter(({ from }) => from === 'Paid?').map(({ items }) => items)).toEqual([2, 0]);
  expect(toOutline(picture, screen)).toContain('✗ Agent  agent  failed\n│    Quota used up (Try tomorrow)');
});

describe('any graph', () => {
  const settings = { seed: 8, numRuns: 60 };
  const awkward = [
    '__proto__',
    'constructor',
    'end',
    '',
    '<script>',
    '"]; x',
    '\\',
    '%%{init}%%',
    '\x1b[2J',
    '\ud800',
    'a\nb',
  ];
  const name = fc.oneof(fc.constantFrom(...awkward), fc.string({ unit: 'binary' }));
  const graphs = fc.uniqueArray(name, { minLength: 1, maxLength: 12 }).chain((names) => {
    const links = fc.array(fc.constantFrom(...names).map(link), { maxLength: 2 });
    const ports = fc.dictionary(
      fc.constantFrom('main', 'ai_tool'),
      fc.array(fc.option(links), { maxLength: 2 }),
    );
    const connections = fc.dictionary(fc.constantFrom(...names), ports);
    const position = fc.tuple(fc.integer({ min: -900, max: 900 }), fc.integer({ min: -600, max: 600 }));
    const nodes = fc.oneof(
      fc.constant(names.map((each) => step(each))),
      fc.tuple(...names.map((each) => position.map((position) => step(each, { position })))),
    );
    return fc.record({ nodes, connections });
  });

  test('is laid out inside the picture, with no node on another', () => {
    const property = fc.property(graphs, (graph) => {
      const { centres, wires, width, height } = layOut(pictureOf('', graph));
      expect(wires.flatMap(({ points }) => points).filter(({ y }) => y <= 0 || y >= height)).toEqual([]);
      const places = [...centres.values()];
      for (const a of places) {
        expect(
          Math.min(a.x, width - a.x) >= card.width / 2 && Math.min(a.y, height - a.y) >= card.height / 2,
        ).toBe(true);
        expect(
          places.filter((b) => Math.abs(a.x - b.x) < card.width && Math.abs(a.y - b.y) < card.height),
        ).toEqual([a]);
      }
    });
    fc.assert(property, settings);
  });

  test('shows each node once in every format, and its name stays text', () => {
    const property = fc.property(graphs, name, (graph, title) => {
      const picture = pictureOf(title, graph);
      const svg = toSvg(picture);
      const counts = [
        svg.match(/<g class="node /g),
        toMermaid(picture).match(/^ {2}n\d+\["[^"<>%`]*<br>noOp"\]$/gm),
        toDot(picture).match(/^ {2}n\d+ \[label="([^"\\\n]|\\["\\])*\\nnoOp"\];$/gm),
        toOutline(picture, screen).match(/ {2}noOp$/gm),
      ].map((found) => found.length);
      expect(counts).toEqual(Array(4).fill(graph.nodes.length));
      expect(svg).not.toMatch(/<script|NaN|\p{Surrogate}/u);
      expect(toOutline(picture, screen)).not.toContain('\x1b');
    });
    fc.assert(property, settings);
  });

  test('is drawn whatever its connections hold', () => {
    const junk = fc.dictionary(
      fc.constant('A'),
      fc.oneof(fc.jsonValue(), fc.record({ main: fc.array(fc.jsonValue()) })),
    );
    const property = fc.property(junk, (connections) => {
      expect(toSvg(pictureOf('', { nodes: [step('A')], connections }))).toContain('>A</text>');
    });
    fc.assert(property, settings);
  });
});
