import { embedded } from './embedded.mjs';
import { schemaValidators } from './schema-validators.mjs';

/** The special imports that src/ may use, in the bundler and under test alike. */
export const plugins = () => [schemaValidators(), embedded()];
