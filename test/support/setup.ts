import fc from 'fast-check';

fc.configureGlobal({ seed: 2018, numRuns: 40 });
