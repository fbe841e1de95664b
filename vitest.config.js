import { defineConfig } from 'vitest/config';

/** These change the process: its environment, or its tracer. */
const ALONE = ['test/{embedded,examples,sandbox}/*.test.ts', 'test/telemetry/traces.test.ts'];

/** Journeys that start many processes. `npm run test:slow` has them, so that `npm test` takes minutes on two cores. */
const SLOW = [
  'cli/batch',
  'cli/project',
  'cli/decisions',
  'embedded/services',
  'cli/evidence',
  'testing/live-check',
  'examples/template',
  'engine/worker-change',
  'worker/temporal-cloud',
  'worker/worker',
  'cli/pinning',
  'pinning/paths',
  'examples/pipelines',
].map((name) => `test/${name}.test.ts`);

const common = {
  // The built package runs as users run it.
  server: { deps: { external: [/\/dist\//] } },
  testTimeout: 90_000,
  hookTimeout: 120_000,
};

export default defineConfig({
  test: {
    globalSetup: 'test/support/global-setup.ts',
    // Tests spend much of their time waiting for timers and other processes.
    maxWorkers: 3,
    projects: [
      // Temporal's and Anthropic's SDKs take seconds to load, so most files share a process.
      {
        test: {
          ...common,
          name: 'shared',
          include: ['test/**/*.test.ts'],
          exclude: [...ALONE, ...SLOW],
          isolate: false,
        },
      },
      { test: { ...common, name: 'alone', include: ALONE, exclude: SLOW } },
      { test: { ...common, name: 'slow', include: SLOW } },
    ],
  },
});
