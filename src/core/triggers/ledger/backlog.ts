import type { Span } from './lines.ts';

type Waiting = Span & { serial: number };

const width = 3;
const pageLength = 512;

/** A source's waiting deliveries, oldest first. They stay on disk: each costs three numbers of memory. */
export class Backlog {
  length = 0;
  bytes = 0;
  readonly #pages: Float64Array[] = [];
  /** The place of the oldest in the first page. */
  #head = 0;

  #numbersAt(index: number): Float64Array {
    const place = this.#head + index;
    const page = Math.floor(place / pageLength);
    this.#pages[page] ??= new Float64Array(pageLength * width);
    const start = (place % pageLength) * width;
    return this.#pages[page].subarray(start, start + width);
  }

  push(serial: number, { at, size }: Span): void {
    this.#numbersAt(this.length++).set([serial, at, size]);
    this.bytes += size;
  }

  at(index: number): Waiting | undefined {
    if (index >= this.length) return undefined;
    const [serial = 0, at = 0, size = 0] = this.#numbersAt(index);
    return { serial, at, size };
  }

  /** Removes the deliveries up to this one, which have all started, and gives its line. */
  takeThrough(serial: number): Span | undefined {
    for (let taken = this.at(0); taken && taken.serial <= serial; taken = this.at(0)) {
      this.length--;
      this.bytes -= taken.size;
      this.#head = (this.#head + 1) % pageLength;
      if (this.#head === 0) this.#pages.shift();
      if (taken.serial === serial) return taken;
    }
    return undefined;
  }

  /** Oldest first. */
  *newest(most = this.length) {
    for (let index = Math.max(this.length - most, 0); index < this.length; index++)
      yield this.at(index) as Waiting;
  }
}
