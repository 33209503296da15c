import * as credentials from './specs/credentials.ts';
import * as dataTables from './specs/data-tables.ts';
import * as exchange from './specs/exchange.ts';
import * as folders from './specs/folders.ts';
import * as others from './specs/others.ts';
import * as projectsAndUsers from './specs/projects-and-users.ts';
import * as tags from './specs/tags.ts';
import * as variables from './specs/variables.ts';

const parts = [tags, credentials, dataTables, variables, projectsAndUsers, folders, exchange, others];

export const nouns = parts.flatMap((part) => part.nouns);
export const commands = parts.flatMap((part) => part.commands);
