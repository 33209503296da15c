/** A delivery's id, hashed to `hashBytes` in hex, and the moment until which it is remembered. */
export type Key = [hash: string, until: number];

export const hashBytes = 10;
const timeBytes = 6;
const recordBytes = hashBytes + timeBytes;

interface Bucket {
  records: Buffer;
  used: number;
}

const untilAt = ({ records }: Bucket, offset: number) => records.readUIntBE(offset + hashBytes, timeBytes);

/** The ids of recent deliveries. A flood brings a million a minute, which in a Map would take 100 MB. */
export class Keys {
  /** By the first three digits of the hash. */
  readonly #buckets = new Map<string, Bucket>();

  has(hash: string): boolean {
    const bucket = this.#buckets.get(hash.slice(0, 3));
    const offset = bucket?.records.indexOf(hash, 'hex') ?? -1;
    return bucket !== undefined && offset >= 0 && untilAt(bucket, offset) > Date.now();
  }

  add([hash, until]: Key): void {
    if (until <= Date.now()) return;
    const bucket = this.#buckets.get(hash.slice(0, 3)) ?? { records: Buffer.alloc(0), used: 0 };
    this.#buckets.set(hash.slice(0, 3), bucket);
    let offset = bucket.records.indexOf(hash, 'hex');
    if (offset < 0) {
      if (bucket.used === bucket.records.length) {
        const spare = Math.ceil(bucket.used / recordBytes / 4 + 4) * recordBytes;
        const larger = Buffer.alloc(bucket.used + spare);
        bucket.records.copy(larger);
        bucket.records = larger;
      }
      offset = bucket.used;
      bucket.used += recordBytes;
      bucket.records.write(hash, offset, 'hex');
    }
    bucket.records.writeUIntBE(Math.min(until, 2 ** (8 * timeBytes) - 1), offset + hashBytes, timeBytes);
  }

  /** Gives how many are left. */
  forgetLapsed(): number {
    const now = Date.now();
    let bytes = 0;
    for (const [name, bucket] of this.#buckets) {
      const { records, used } = bucket;
      bucket.used = 0;
      for (let offset = 0; offset < used; offset += recordBytes) {
        if (untilAt(bucket, offset) <= now) continue;
        if (offset > bucket.used) records.copyWithin(bucket.used, offset, offset + recordBytes);
        bucket.used += recordBytes;
      }
      records.fill(0, bucket.used);
      if (bucket.used === 0) this.#buckets.delete(name);
      bytes += bucket.used;
    }
    return bytes / recordBytes;
  }

  *groups(): Generator<Key[]> {
    for (const bucket of this.#buckets.values()) {
      yield Array.from({ length: bucket.used / recordBytes }, (_, index): Key => {
        const offset = index * recordBytes;
        return [bucket.records.toString('hex', offset, offset + hashBytes), untilAt(bucket, offset)];
      });
    }
  }
}
