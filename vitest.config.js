import { defineConfig } from 'vitest/config';

/** These change the process: its environment, or its tracer. */
const ALONE = [
  'test/{embedded,examples,sandbox}/*.test.ts',
  'test/pinned/paths.test.ts',
  'test/operations/traces.test.ts',
];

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
      { test: { ...common, name: 'shared', include: ['test/**/*.test.ts'], exclude: ALONE, isolate: false } },
      { test: { ...common, name: 'alone', include: ALONE } },
    ],
  },
});
