type QueryValue = string | number | boolean | undefined;
export type Query = Readonly<Record<string, QueryValue | readonly QueryValue[]>>;

/** n8n refuses raw `!'()*`, which encodeURIComponent leaves, and `+` for a space. */
export const encode = (text: string | number | boolean): string =>
  encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);

/** `?a=1&b=2`, without the undefined values; empty where none is left. */
export function queryString(query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([key, values]) =>
    [values].flat().flatMap((value) => (value === undefined ? [] : `${encode(key)}=${encode(value)}`)),
  );
  return pairs.length ? `?${pairs.join('&')}` : '';
}

/** A tag for paths that keeps each value inside its segment: apiPath`/workflows/${id}/tags`. */
export function apiPath(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw({ raw: parts }, ...values.map(encode));
}
