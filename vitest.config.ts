import { defineConfig } from 'vitest/config';

// Tests run the built package, since workers cannot load TypeScript.
export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    setupFiles: ['test/support/setup.ts'],
    server: { deps: { external: [/\/dist\//] } },
    // Many tests wait on processes and sockets, so even two cores gain from two files at once.
    maxWorkers: 2,
    // No test uses TLS, and each of hundreds of processes would parse these at its start.
    env: { NODE_EXTRA_CA_CERTS: '' },
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
