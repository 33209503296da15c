// Lazy, since the usual pattern for a string overflows the stack at a few million escapes.
const token = /".*?(?<!\\)(?:\\\\)*"|[-+.\w]+/gs;

/** Changes the strings, numbers and words of valid JSON text, and leaves the rest as it is spelled. */
export const mapTokens = (json: string, change: (token: string) => string): string =>
  json.replace(token, change);
