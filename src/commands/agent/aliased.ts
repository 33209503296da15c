import type { CommandTree } from '../../core/command.ts';
import { findFolders } from '../../core/folders.ts';
import type { Env } from '../../core/surroundings.ts';
import { readAliases } from '../../guard/aliases.ts';
import type { AliasedTree } from '../kit/locate.ts';

export const withAliases = (tree: CommandTree, env: Env): AliasedTree => ({
  ...tree,
  aliasWords: (name) => readAliases(findFolders(env)).get(name),
});
