/** One job's folder in the store that all machines mount. Files are named by digests, and appear whole. */
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { mkdir, open, readdir, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { EforestError } from '../errors.js';
import { checksum, packSections, type Sections, unpackSections } from '../model/file/sections.js';
import { naming, withhold, writeWhole } from '../runtime/files.js';
import { allocateBytes, checkMemory, pieces } from '../runtime/memory.js';
import { readAt } from '../runtime/source.js';
import { shown } from '../wording.js';
import type { Part, Shard } from './shard.js';

export function digestOf(content: ArrayBufferView | string): string {
  const hash = createHash('blake2b512');
  for (const piece of typeof content === 'string' ? [content] : pieces(content)) hash.update(piece);
  return hash.digest('hex').slice(0, 32);
}

export const partOf = (view: ArrayBufferView): Part => ({
  id: digestOf(view),
  bytes: view.byteLength,
  checksum: checksum(view),
});

/** Names come through Redis, and must not lead out of the store. */
function checked(id: string): string {
  if (typeof id === 'string' && /^[0-9a-f]{32}$/.test(id)) return id;
  throw new EforestError('CLUSTER', `${shown(id)} is no name of a part.`);
}

export async function checkStore(store: string): Promise<void> {
  const stats = await stat(store).catch((error) => {
    throw naming(store, error);
  });
  if (!stats.isDirectory()) throw new EforestError('FILE', `${store}: The store must be a folder.`);
}

/** A job touches its folder while it lives. The wait is far longer than two machines' clocks should differ. */
export const ALIVE_MS = { touch: 60_000, abandoned: 1_800_000 };

/** Trees and codes, which a later run of the job may take up. All else in a folder may hold rows. */
const KEPT = '.result';
const resultName = (id: string, { task }: Shard): string =>
  `${checked(id)}${task === 'decode' ? '.rows' : KEPT}`;

/** A job that is killed outright cannot remove its rows, so workers and later jobs do. */
export async function removeAbandonedRows(store: string): Promise<void> {
  const jobs = (await readdir(store).catch(() => [])).flatMap(
    (name) => /^eforest-(\w{32})$/.exec(name)?.[1] ?? [],
  );
  // Another user's folder may be closed to this one.
  await Promise.allSettled(
    jobs.map(async (job) => {
      const folder = new JobFolder(store, job);
      if (Date.now() - (await stat(folder.path)).mtimeMs > ALIVE_MS.abandoned) folder.removeRows();
    }),
  );
}

export class JobFolder {
  readonly path: string;

  constructor(
    store: string,
    readonly job: string,
  ) {
    this.path = join(store, `eforest-${checked(job)}`);
  }

  /** Gives the ids of the results that an earlier run left. */
  async open(): Promise<Set<string>> {
    await mkdir(this.path, { recursive: true }).catch((error) => {
      throw naming(this.path, error);
    });
    await this.touch();
    const results = (await readdir(this.path)).filter((name) => name.endsWith(KEPT));
    return new Set(results.map((name) => basename(name, KEPT)));
  }

  /** Where this fails, so will the job's next write, which then says why. */
  touch(): Promise<void> {
    return utimes(this.path, new Date(), new Date()).catch(() => {});
  }

  /** A worker may still be writing a result that nobody waits for. */
  remove(): Promise<void> {
    return rm(this.path, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Also the folder, if nothing is kept. It does not wait, so that a process which is ending can call it. */
  removeRows(): void {
    const names = existsSync(this.path) ? readdirSync(this.path) : [];
    const rows = names.filter((name) => !name.endsWith(KEPT));
    for (const name of rows.length < names.length ? rows : ['.'])
      rmSync(join(this.path, name), { recursive: true, force: true, maxRetries: 5 });
  }

  async writePart({ id }: Part, view: ArrayBufferView): Promise<void> {
    // The workers' results lie here too, and they have read no private file.
    await withhold(this.path);
    return this.#write(`${checked(id)}.part`, view);
  }

  async readPart({ id, bytes, checksum: expected }: Part): Promise<DataView> {
    const name = `${checked(id)}.part`;
    const view = await this.#read(name);
    if (view.byteLength === bytes && checksum(view) === expected) return view;
    throw new EforestError('CLUSTER', `${join(this.path, name)} is damaged. Remove its folder.`);
  }

  writeResult(id: string, shard: Shard, sections: Sections): Promise<void> {
    return this.#write(resultName(id, shard), packSections(sections));
  }

  /** Nothing if it is absent or damaged, since it can be made again. */
  async readResult(id: string, shard: Shard): Promise<Sections | undefined> {
    try {
      const sections = unpackSections(await this.#read(resultName(id, shard)));
      return sections?.has('result') ? sections : undefined;
    } catch (error) {
      if (((error as Error).cause as NodeJS.ErrnoException | undefined)?.code === 'ENOENT') return undefined;
      throw error;
    }
  }

  #write(name: string, view: ArrayBufferView): Promise<void> {
    return writeWhole(join(this.path, name), (file) => writeFile(file, pieces(view)));
  }

  async #read(name: string): Promise<DataView> {
    const path = join(this.path, name);
    const file = await open(path).catch((error) => {
      throw naming(path, error);
    });
    try {
      const { size } = await file.stat();
      checkMemory(size, path);
      const view = allocateBytes(size);
      await readAt(file, view, 0);
      return view;
    } finally {
      await file.close();
    }
  }
}
