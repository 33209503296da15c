// Places for nodes that have none: steps run from left to right, a first branch goes straight on, and sub-nodes
// hang below their node.
import { groupBy } from '../groups.ts';
import { card, columnGap, type Link, type Point } from './geometry.ts';

const pitch = { x: card.width + columnGap, y: card.height + 44 };

/** A node with its sub-nodes. Sizes are in columns and rows. */
interface Block {
  name: string;
  below: Block[];
  width: number;
  height: number;
  column: number;
  /** The steps that follow it, without those that lead back. */
  next: Block[];
}

/** A sub-node that several nodes share hangs below the first. */
function blocksOf(names: string[], flow: Link[], attachments: Link[]): Map<string, Block> {
  const steps = new Set(flow.flatMap(({ from, to }) => [from, to]));
  const subNodes = new Set(attachments.map(({ from }) => from).filter((name) => !steps.has(name)));
  const attachedTo = groupBy(attachments, ({ to }) => to);
  const taken = new Set<string>();

  function take(name: string): Block[] {
    if (taken.has(name)) return [];
    taken.add(name);
    const below = (attachedTo.get(name) ?? []).flatMap(({ from }) => (subNodes.has(from) ? take(from) : []));
    const width = below.reduce((sum, block) => sum + block.width, 0) || 1;
    const height = 1 + Math.max(0, ...below.map((block) => block.height));
    return [{ name, below, width, height, column: 0, next: [] }];
  }
  const blocks = [...names.filter((name) => !subNodes.has(name)), ...subNodes].flatMap(take);
  return new Map(blocks.map((block) => [block.name, block]));
}

/** Puts each block to the right of all that lead to it, and gives the blocks that nothing leads to. */
function assignColumns(blocks: Map<string, Block>, flow: Link[]): Block[] {
  const leaving = groupBy(flow, ({ from }) => from);
  const entered = new Set<Block>();
  const left = new Set<Block>();
  function visit(block: Block): void {
    entered.add(block);
    for (const { to } of leaving.get(block.name) ?? []) {
      const target = blocks.get(to) as Block;
      if (!entered.has(target)) visit(target);
      if (left.has(target)) block.next.push(target);
    }
    left.add(block);
  }

  const reached = new Set(flow.map(({ to }) => to));
  const all = [...blocks.values()];
  const starts: Block[] = [];
  // The second pass finds loops that nothing leads into.
  for (const block of [...all.filter(({ name }) => !reached.has(name)), ...all]) {
    if (entered.has(block)) continue;
    starts.push(block);
    visit(block);
  }
  for (const { column, width, next } of [...left].reverse())
    for (const target of next) target.column = Math.max(target.column, column + width);
  return starts;
}

export function arrange(names: string[], links: Link[]): Map<string, Point> {
  const flow = links.filter(({ isAttachment }) => !isAttachment);
  const attachments = links.filter(({ isAttachment }) => isAttachment);
  const centres = new Map<string, Point>();
  /** For each column, the first row below everything that is in it. */
  const freeRows: number[] = Array(names.length).fill(0);
  const isUnplaced = ({ name }: Block) => !centres.has(name);

  function put({ name, below, width }: Block, column: number, row: number): void {
    centres.set(name, { x: (column + width / 2) * pitch.x, y: row * pitch.y });
    let offset = 0;
    for (const block of below) {
      put(block, column + offset, row + 1);
      offset += block.width;
    }
  }

  /** One straight line of steps, from the column `from` on. Its last branches come first, so that none cross. */
  function putLine(first: Block, from: number, leastRow: number): void {
    const line: Block[] = [];
    for (let block: Block | undefined = first; block; block = block.next.find(isUnplaced)) line.push(block);
    const last = line.at(-1) as Block;
    const to = last.column + last.width;
    const row = Math.max(leastRow, ...freeRows.slice(from, to));
    freeRows.fill(row + 1, from, to);
    for (const block of line) {
      put(block, block.column, row);
      freeRows.fill(row + block.height, block.column, block.column + block.width);
    }
    for (const { next, column, width } of line.reverse())
      for (const branch of next) if (isUnplaced(branch)) putLine(branch, column + width, row + 1);
  }

  for (const start of assignColumns(blocksOf(names, flow, attachments), flow))
    if (isUnplaced(start)) putLine(start, start.column, 0);
  return centres;
}
