/** Puts what the report's plots use of their libraries into one file, which spares every install 60 packages. */
import { defineConfig } from 'vite';

export default defineConfig({
  logLevel: 'warn',
  ssr: { noExternal: true },
  build: {
    ssr: 'bench/report/plot-libraries.ts',
    // Over tsc's output, which only names the libraries.
    outDir: 'dist/bench/report',
    emptyOutDir: false,
    license: { fileName: 'plot-libraries.licenses.md' },
  },
});
