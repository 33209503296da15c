import { isYaml } from '../documents.ts';
import type { Path } from './rules.ts';

/** Where a value is written. Where the path leads nowhere, it is the nearest value above that exists. */
export interface Place {
  line: number;
  start: number;
  /** Missing where the path leads nowhere. */
  end?: number;
}

interface Wanted {
  place?: Place;
  below: Map<string, Wanted>;
}

const space = /[\s,:]*/y;
const scalar = /[^\s,\]}]*/y;
/** Stops at a bracket, or else at a string: the counts are bounded, since the regex engine's stack is. */
const toNextMark = /[^"[\]{}]*(?:"[^"\\]*(?:\\.[^"\\]*){0,200}"[^"[\]{}]*){0,200}/y;

function after(pattern: RegExp, text: string, from: number): number {
  pattern.lastIndex = from;
  pattern.test(text);
  return pattern.lastIndex;
}

function stringEnd(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); ; end = text.indexOf('"', end + 1)) {
    let slashes = 0;
    while (text[end - slashes - 1] === '\\') slashes++;
    if (slashes % 2 === 0) return end + 1;
  }
}

function valueEnd(text: string, start: number): number {
  if (!'"[{'.includes(text.charAt(start))) return after(scalar, text, start);
  let depth = 0;
  for (let at = start; ; at = after(toNextMark, text, at)) {
    const mark = text[at];
    if (mark === '"') at = stringEnd(text, at);
    else {
      depth += mark === '[' || mark === '{' ? 1 : -1;
      at++;
    }
    if (depth === 0) return at;
  }
}

/** One pass over valid JSON that skips whatever is not wanted. A syntax tree would cost more than all the checks. */
function locateInJson(text: string, paths: Path[]): Place[] {
  const root: Wanted = { below: new Map() };
  const trails = paths.map((path) => {
    const trail = [root];
    for (const key of path.map(String)) {
      const { below } = trail.at(-1) as Wanted;
      if (!below.has(key)) below.set(key, { below: new Map() });
      trail.push(below.get(key) as Wanted);
    }
    return trail;
  });

  let line = 1;
  let lineEnd = text.indexOf('\n');
  function visit(wanted: Wanted | undefined, start: number): number {
    if (!wanted) return valueEnd(text, start);
    for (; lineEnd >= 0 && lineEnd < start; lineEnd = text.indexOf('\n', lineEnd + 1)) line++;
    const place: Place = { line, start };
    wanted.place = place;
    const isOpened = wanted.below.size > 0 && (text[start] === '{' || text[start] === '[');
    place.end = isOpened ? visitMembers(wanted, start) : valueEnd(text, start);
    return place.end;
  }
  function visitMembers({ below }: Wanted, start: number): number {
    let at = after(space, text, start + 1);
    for (let index = 0; text[at] !== '}' && text[at] !== ']'; index++) {
      let key = String(index);
      if (text[start] === '{') {
        const end = stringEnd(text, at);
        key = text.slice(at + 1, end - 1);
        if (key.includes('\\')) key = JSON.parse(`"${key}"`);
        at = after(space, text, end);
      }
      at = after(space, text, visit(below.get(key), at));
    }
    return at + 1;
  }
  visit(root, after(space, text, 0));

  return trails.map((trail) => {
    const place = trail.findLast((step) => step.place)?.place as Place;
    return trail.at(-1)?.place ?? { line: place.line, start: place.start };
  });
}

async function locateInYaml(text: string, paths: Path[]): Promise<Place[]> {
  const { parseDocument, LineCounter, isNode } = await import('yaml');
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, merge: true, logLevel: 'silent' });
  return paths.map((path) => {
    for (let length = path.length; length > 0; length--) {
      const found = document.getIn(path.slice(0, length), true);
      if (!isNode(found) || !found.range) continue;
      const [start, end] = found.range;
      const valueEnds = start + text.slice(start, end).trimEnd().length;
      return {
        line: lineCounter.linePos(start).line,
        start,
        end: length === path.length ? valueEnds : undefined,
      };
    }
    return { line: 1, start: 0 };
  });
}

/** The place of each path in a document that is known to parse. */
export const locate = async (text: string, name: string, paths: Path[]): Promise<Place[]> =>
  isYaml(name, text) ? locateInYaml(text, paths) : locateInJson(text, paths);
