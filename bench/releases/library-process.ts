/** `node library-process.js ROOT WORKERS` answers its parent's calls to the library that is built in ROOT. */
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Library } from './library.js';

export interface Request {
  method: keyof Library;
  args: unknown[];
}

export type Reply = { result: unknown } | { error: string };

const [root, workers] = process.argv.slice(2);
const entry = pathToFileURL(join(root!, 'dist/src/index.js'));
const library = new Library(await import(entry.href), Number(workers));

process.on('message', async ({ method, args }: Request) => {
  const reply: Reply = await Reflect.apply(library[method], library, args).then(
    (result: unknown) => ({ result }),
    (error: Error) => ({ error: error.message }),
  );
  process.send!(reply);
});
process.on('disconnect', () => process.exit());
process.send!({ result: 'ready' } satisfies Reply);
