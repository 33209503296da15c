import { type Stats, statSync } from 'node:fs';

export const stampFrom = ({ ino, size, mtimeMs }: Stats): string => `${ino}:${size}:${mtimeMs}`;

/** Text that changes whenever the file does. Empty where there is no file to be seen. */
export function stampOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? stampFrom(stats) : '';
  } catch {
    return '';
  }
}
