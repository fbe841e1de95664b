import { defineConfig } from 'vitest/config';

/** `npm run test:slow` runs these. Give a file this suffix if it starts many processes or handles a lot of data. */
const SLOW = ['test/**/*.slow.test.ts'];

/** Each of these needs a process of its own, because it changes the process's environment or its tracer. */
const ISOLATED = ['test/{embedded,examples,sandbox,telemetry}/*.test.ts'];

const common = {
  // Node loads the built package itself, as it does for users, and Vitest does not transform it.
  server: { deps: { external: [/\/dist\//] } },
  testTimeout: 90_000,
  hookTimeout: 120_000,
};

export default defineConfig({
  test: {
    globalSetup: 'test/support/global-setup.ts',
    // Tests spend much of their time waiting for timers and other processes, so two cores can serve three workers.
    maxWorkers: 3,
    projects: [
      // Temporal's and Anthropic's SDKs take seconds to load, so most files share a process.
      {
        test: {
          ...common,
          name: 'shared',
          include: ['test/**/*.test.ts'],
          exclude: [...ISOLATED, ...SLOW],
          isolate: false,
        },
      },
      { test: { ...common, name: 'isolated', include: ISOLATED, exclude: SLOW } },
      { test: { ...common, name: 'slow', include: SLOW, testTimeout: 300_000 } },
    ],
  },
});
