// Control characters but tab and line ends, and the marks that reorder text on screen.
// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point
const unsafe = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)/g;
const unsafeInJson = /[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Text that cannot move the cursor, recolour or retitle a terminal. */
export const printable = (text: string): string => text.replace(unsafe, escaped);

/** The same JSON value, with the control characters that JSON.stringify leaves raw escaped too. */
export const printableJson = (json: string): string => json.replace(unsafeInJson, escaped);

export const oneLine = (text: string): string => printable(text.replace(/[\t\r\n]+/g, ' '));

export const shorten = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length - 1)}…` : text;

export const count = (amount: number, noun: string, plural = `${noun}s`): string =>
  `${amount} ${amount === 1 ? noun : plural}`;

export const capitalise = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const sentence = (text: string): string => (/[.!?]$/.test(text) ? text : `${text}.`);

/** The first few of a list, and how many more there are. */
export function someOf(items: readonly string[], most = 10): string {
  const rest = items.length - most;
  return items.slice(0, most).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/** One word for a POSIX shell, quoted only where it has to be. */
export const shellWord = (word: string): string =>
  /^[\w@+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
