// Most expressions only read, call and combine values. A pattern can vouch for those, and the parsers get the rest.

const text = String.raw`'[^'\\{}\n\r]*'|"[^"\\{}\n\r]*"`;
const literal = String.raw`(?:${text}|0|[1-9]\d*)`;
const step = String.raw`\??\.[a-zA-Z_]\w*|\[${literal}\]|\((?:${literal}(?:, ?${literal})*)?\)`;
const operand = String.raw`(?:\$\w*(?:${step})*|${literal})`;
const operator = String.raw`\|\||&&|[=!]==?|[-+*]`;
const expression = String.raw`\s*${operand}(?: ?(?:${operator}) ?${operand})*\s*`;
const around = String.raw`[^{}\\]*`;

const code = new RegExp(`^${expression}$`);
const template = new RegExp(String.raw`^${around}(?:\{\{${expression}\}\}${around})*$`);

/** The regex engine's stack grows with the text. */
const longest = 10_000;

/** True only for valid JavaScript. False says nothing. */
export const isSimpleCode = (piece: string): boolean => piece.length < longest && code.test(piece);

/** True only where every brace belongs to a closed pair that holds simple code. */
export const isSimpleTemplate = (value: string): boolean => value.length < longest && template.test(value);
