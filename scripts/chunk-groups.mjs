const inSource = (...paths) => {
  const files = paths.map((path) => `/src/${path}.ts`);
  return (id) => files.some((file) => id.replaceAll('\\', '/').endsWith(file));
};

/**
 * Left alone, the bundler gives each shared module a chunk, and a call pays for loading thirty of them.
 * A group takes its modules and all that they import, less what an earlier group took.
 */
export const chunkGroups = [
  { name: 'start', tags: ['$initial'] },
  {
    name: 'basics',
    test: inSource(
      'core/folders',
      'core/http/wasm',
      'core/json',
      'core/streams',
      'core/text',
      'core/time',
      'core/store/atomic',
      'core/store/lock',
      'core/store/stamp',
      'core/store/versioned',
      'guard/aliases',
      'guard/paths',
      'guard/policy',
    ),
  },
  { name: 'parser', test: inSource('commands/kit/parser') },
  { name: 'cli', test: inSource('commands/kit/cli', 'commands/agent/aliased') },
  { name: 'instances', test: inSource('core/instances/select') },
  {
    name: 'client',
    test: inSource('core/n8n/connect', 'core/n8n/named', 'core/tags', 'core/workflows/lookup'),
  },
];
