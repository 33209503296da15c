import picocolors from 'picocolors';
import type { Colors } from 'picocolors/types.js';

/** What a view may know about where its text goes. */
export interface Screen {
  /** Every colour is a no-op where colour is off. */
  color: Colors;
  /** Infinity where the output is not a terminal. */
  width: number;
}

/** For text that goes anywhere but to a terminal. */
export const plainScreen: Screen = { color: picocolors.createColors(false), width: Number.POSITIVE_INFINITY };

export interface Column<Row = unknown> {
  /** The name for `--columns` and CSV, and the dotted path of the value unless `value` is given. */
  key: string;
  header?: string;
  value?(row: Row): unknown;
  /** The table cell, where people want other text than scripts. */
  text?(row: Row): string;
  /** Colours the table cell. */
  paint?(text: string, screen: Screen): string;
}
