// What is not known until the line runs is kept in the text as private-use characters, so that it
// survives being joined, piped and parsed again.

/** Unknown text that stays within its word. */
export const unknown = '\uE000';
/** Unknown text that may split into any number of words. */
export const unknownWords = '\uE001';
/** Unknown text that does not split even outside quotes, such as the variable of a `for` loop. */
export const oneField = '\uE004';
/** Goes with unknown text that was made from something that names n8nctl. */
export const suspect = '\uE002';
/** Where a word splits in two. */
export const wordBreak = '\uE003';

/** Typed text must not pass for these marks. */
export const withoutMarks = (text: string): string => text.replace(/[\uE000-\uE006]/g, '\uFFFD');

export const isUnknown = (text: string): boolean => /[\uE000-\uE002]/.test(text);

export const mentionsUs = (text: string): boolean => /n8nctl|\uE002/i.test(text);

/** The unknown result of working on these texts. */
export const madeFrom = (...texts: readonly string[]): string =>
  texts.some(mentionsUs) ? unknown + suspect : unknown;

export const baseName = (path: string): string => path.replace(/^.*[/\\]/s, '');

const ownName = /^(npm:|=)?n8nctl(-(linux|darwin|win|\d)[\w.-]*|\.(c?js|exe|cmd|ps1|git))?([@#:].*)?$/is;

/** Whether the word starts n8nctl: by name, by path, as a package or image, or as a release binary. */
export const isOurProgram = (word: string): boolean =>
  ownName.test(baseName(word)) || /n8nctl\/dist\/main\.cjs$/.test(word);

/** For a name with unknown parts: whether it may turn into ours, or into a whole command of ours. */
export const mayBeOurProgram = (name: string): boolean =>
  name.includes(suspect) || /^[\uE000\uE001]*n8nctl([\uE000\uE001]|$)/i.test(name);

export const isFlag = (word: string): boolean => /^[-+]./.test(word);

/** Where the flags of a shell, or of `set`, end. */
export function firstOperand(args: readonly string[]): number {
  const takesValue = /^([-+][a-z]*[oO]|--(rc|init-)file)$/;
  const index = args.findIndex((word, at) => !isFlag(word) && !takesValue.test(args[at - 1] ?? ''));
  return index < 0 ? args.length : index;
}

export const setOf = (words: string): ReadonlySet<string> => new Set(words.trim().split(/\s+/));
