import { defineConfig } from 'vitest/config';
import { plugins } from './scripts/plugins.mjs';

const project = (test) => ({ plugins: plugins(), test });

export default defineConfig({
  test: {
    projects: [
      project({
        name: 'quick',
        include: ['test/**/*.test.ts'],
        exclude: ['test/real/**'],
        testTimeout: 60_000,
        hookTimeout: 60_000,
        maxWorkers: '100%',
      }),
      project({
        name: 'real',
        include: ['test/real/**/*.test.ts'],
        testTimeout: 300_000,
        hookTimeout: 1_800_000,
        // Each file starts its own n8n, which wants a core and most of a gigabyte.
        fileParallelism: false,
      }),
    ],
  },
});
