export type JsonObject = Record<string, unknown>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The parsed value, or undefined where the text is not JSON. */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The value at a dotted path. A key that itself holds a dot wins over the path. */
export function valueAt(value: unknown, path: string): unknown {
  if (isObject(value) && Object.hasOwn(value, path)) return value[path];
  let current = value;
  for (const key of path.split('.')) {
    if (typeof current !== 'object' || current === null || !Object.hasOwn(current, key)) return undefined;
    current = (current as JsonObject)[key];
  }
  return current;
}

/** Sets a plain property, also where the key is `__proto__`. */
export function setOwn(target: object, key: string, value: unknown): void {
  Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
}

/** Sets the value at a path, making the objects on the way. */
export function setAt(target: JsonObject, path: readonly string[], value: unknown): void {
  const [key, ...rest] = path;
  if (key === undefined) return;
  if (rest.length === 0) {
    setOwn(target, key, value);
    return;
  }
  const child = Object.hasOwn(target, key) ? target[key] : undefined;
  if (typeof child !== 'object' || child === null) setOwn(target, key, {});
  setAt(target[key] as JsonObject, rest, value);
}

/** A copy with every string changed; keys too where `changeKey` is given. */
export function mapStrings<T>(value: T, change: (text: string) => string, changeKey?: typeof change): T {
  if (typeof value === 'string') return change(value) as T;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change, changeKey)) as T;
  if (!isObject(value) || value instanceof Date) return value;
  const entries = Object.entries(value).map(([key, item]) => [
    changeKey ? changeKey(key) : key,
    mapStrings(item, change, changeKey),
  ]);
  return Object.fromEntries(entries) as T;
}

/** JSON with sorted keys: equal values give equal text. */
export function canonicalJson(value: unknown): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value) ?? 'null';
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  const record = value as JsonObject;
  let members = '';
  for (const key of Object.keys(record).sort()) {
    if (record[key] !== undefined) members += `,${JSON.stringify(key)}:${canonicalJson(record[key])}`;
  }
  return `{${members.slice(1)}}`;
}

/** Whether the value nests deeper than `limit` levels. Also true for a YAML value that contains itself. */
export function nestsDeeperThan(value: unknown, limit: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (limit === 0) return true;
  // Every file that is read comes through here, so this makes no iterators and no calls for scalars.
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      const item = value[index];
      if (typeof item === 'object' && nestsDeeperThan(item, limit - 1)) return true;
    }
    return false;
  }
  for (const key in value) {
    const item = (value as JsonObject)[key];
    if (typeof item === 'object' && nestsDeeperThan(item, limit - 1)) return true;
  }
  return false;
}
