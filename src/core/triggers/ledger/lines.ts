import { readSync, writeSync } from 'node:fs';

/** Where a line is in its file, line end included. */
export interface Span {
  at: number;
  size: number;
}

const chunkBytes = 256 * 1024;

export function readSpan(fd: number, { at, size }: Span): string {
  const buffer = Buffer.allocUnsafe(size);
  return buffer.toString('utf8', 0, readSync(fd, buffer, 0, size, at));
}

/** Visits each complete line from an offset on, and gives the offset after the last. */
export function scanLines(fd: number, from: number, visit: (text: string, span: Span) => void): number {
  let buffer = Buffer.allocUnsafe(chunkBytes);
  for (let offset = from; ; ) {
    const chunk = buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, offset));
    let start = 0;
    for (let end = chunk.indexOf(10); end >= 0; start = end + 1, end = chunk.indexOf(10, start)) {
      visit(chunk.toString('utf8', start, end), { at: offset + start, size: end + 1 - start });
    }
    offset += start;
    if (chunk.length < buffer.length) return offset;
    if (start === 0) buffer = Buffer.allocUnsafe(buffer.length * 4);
  }
}

/** Gathers lines for one write, and knows where each will land. */
export class LineWriter {
  end: number;
  #written: number;
  readonly #lines = new Map<number, string>();

  constructor(end: number) {
    this.end = end;
    this.#written = end;
  }

  get unwrittenBytes(): number {
    return this.end - this.#written;
  }

  add(value: unknown): Span {
    const line = `${JSON.stringify(value)}\n`;
    const span = { at: this.end, size: Buffer.byteLength(line) };
    this.#lines.set(span.at, line);
    this.end += span.size;
    return span;
  }

  unwritten({ at }: Span): string | undefined {
    return this.#lines.get(at);
  }

  writeTo(fd: number): void {
    const bytes = Buffer.from([...this.#lines.values()].join(''));
    // A disk that fills up takes part of the bytes first, and fails only on the next write.
    for (let done = 0; done < bytes.length; ) {
      done += writeSync(fd, bytes, done, bytes.length - done, this.#written + done);
    }
    this.#lines.clear();
    this.#written = this.end;
  }
}
