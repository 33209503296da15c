import * as credentials from './specs/credentials.ts';
import * as dataTables from './specs/data-tables.ts';
import * as tags from './specs/tags.ts';
import * as variables from './specs/variables.ts';

const parts = [tags, credentials, dataTables, variables];

export const nouns = parts.flatMap((part) => part.nouns);
export const commands = parts.flatMap((part) => part.commands);
