import type { Span } from './lines.ts';

type Waiting = Span & { serial: number };

const width = 3;

/** A source's waiting deliveries, oldest first. They stay on disk: each costs three numbers of memory. */
export class Backlog {
  bytes = 0;
  #numbers: number[] = [];
  #head = 0;

  get length(): number {
    return (this.#numbers.length - this.#head) / width;
  }

  push(serial: number, { at, size }: Span): void {
    this.#numbers.push(serial, at, size);
    this.bytes += size;
  }

  at(index: number): Waiting | undefined {
    if (index < 0 || index >= this.length) return undefined;
    const start = this.#head + index * width;
    const [serial, at, size] = this.#numbers.slice(start, start + width) as [number, number, number];
    return { serial, at, size };
  }

  /** Removes the deliveries up to this one, which have all started, and gives its line. */
  takeThrough(serial: number): Span | undefined {
    let taken = this.at(0);
    for (; taken && taken.serial <= serial; taken = this.at(0)) {
      this.#head += width;
      this.bytes -= taken.size;
      if (this.#head * 2 >= this.#numbers.length) {
        this.#numbers = this.#numbers.slice(this.#head);
        this.#head = 0;
      }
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
