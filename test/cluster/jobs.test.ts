import { once } from 'node:events';
import {
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { connect } from '#src/cluster/redis.js';
import { JobFolder } from '#src/cluster/store.js';
import { drawShapes } from '#src/data/rows/drawings.js';
import { write } from '#src/index.js';
import { freePort, PASSWORD, startRedis, startWorker } from '../support/cluster.js';
import { COMMAND, eforest, expectError, ROOT, scratchFolder } from '../support/helpers.js';
import { lacksRedis } from '../support/needs.js';
import { launch, until } from '../support/processes.js';

const at = scratchFolder();
const port = await freePort();
const url = `redis://:${PASSWORD}@127.0.0.1:${port}`;
const store = at('store');
const TRAIN = 'train rows.npy --labels labels.npy --trees 100';

const run = (line, env = {}) =>
  eforest(line.split(' '), { cwd: at(), env: { ...process.env, EFOREST_WORKERS: '1', ...env } });
const remotely = (line) => `${line} --redis ${url} --store ${store}`;
const submit = (line) => launch(process.execPath, [COMMAND, ...remotely(line).split(' ')], { cwd: at() });
const filesEndingIn = (end) => readdirSync(store, { recursive: true }).filter((name) => name.endsWith(end));
const areSame = (a, b) => readFileSync(at(a)).equals(readFileSync(at(b)));

test('no name from Redis leads out of the store', async () => {
  expect(() => new JobFolder(store, '../other')).toThrow(/no name of a part/);
  await expect(new JobFolder(store, '0'.repeat(32)).readPart({ id: '../../rows.npy' })).rejects.toThrow(
    /no name of a part/,
  );
});

test('decoded rows do not outlast a job that is stopped, as codes do', async () => {
  const folder = new JobFolder(at('own-store'), '0'.repeat(32));
  await folder.open();
  for (const [id, task] of ['encode', 'decode'].entries())
    await folder.writeResult(`${id}`.repeat(32), { task }, new Map());
  folder.removeRows();
  expect(readdirSync(folder.path)).toEqual([`${'0'.repeat(32)}.result`]);
});

test('a URL that cannot be read is refused without being quoted', async () => {
  for (const wrong of [`redis//:${PASSWORD}@127.0.0.1`, `redis://:${PASSWORD}%@127.0.0.1`]) {
    await expectError(connect(wrong), 'BAD_OPTION', /^Expected a URL such as .* percent-encoded\.$/);
  }
});

test('a port that takes the call and says nothing is given up', async ({ onTestFinished }) => {
  const silent = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void silent.close());
  await once(silent, 'listening');
  await expectError(connect(`redis://127.0.0.1:${silent.address().port}`), 'CLUSTER', /did not answer/);
});

test('BullMQ is loaded only for a job that uses it', async () => {
  writeFileSync(at('few.csv'), 'a,b\n1,2\n3,4\n');
  const { status, err } = await run('train few.csv -o few.eforest', {
    NODE_DEBUG: 'module',
    EFOREST_REDIS_URL: url,
  });
  expect([status, err.includes('commander'), /bullmq|ioredis/.test(err)]).toEqual([0, true, false]);
});

describe.skipIf(lacksRedis())('jobs on a queue', () => {
  const running = [];
  const state = {};
  const worker = async (...where) =>
    running[running.push(await startWorker(url, ...(where.length ? where : [store]))) - 1];

  beforeAll(async () => {
    mkdirSync(store);
    state.redis = await startRedis(at('redis'), port);
    await write(at('rows.npy'), drawShapes(3000, 0));
    await write(
      at('labels.npy'),
      Array.from({ length: 3000 }, (_, i) => i % 7),
    );
    await run(`${TRAIN} -o local.eforest`);
  });
  afterEach(async () => {
    for (const each of running.splice(0)) {
      await each.kill();
      expect(each.output).not.toContain(PASSWORD);
    }
  });
  afterAll(() => state.redis.kill());

  async function expectSameModel(job, name) {
    expect([await job.exited, job.output]).toEqual([0, expect.not.stringContaining(PASSWORD)]);
    expect(areSame(name, 'local.eforest')).toBe(true);
    expect(readdirSync(store)).toEqual([]);
  }

  test('give the bytes of a local run, and leave the store empty', async () => {
    const [first] = await Promise.all([worker(), worker()]);
    await expectSameModel(submit(`${TRAIN} -o remote.eforest`), 'remote.eforest');
    const commands = {
      'model.eforest': 'train rows.npy --trees 400',
      'codes.npy': 'encode here-model.eforest rows.npy',
      'rows.npy': 'decode here-model.eforest here-codes.npy',
      'deep.eforest': 'train rows.npy --trees 400 --method random',
      'deep-codes.npy': 'encode here-deep.eforest rows.npy',
      'deep-rows.npy': 'decode here-deep.eforest here-deep-codes.npy',
    };
    for (const [name, line] of Object.entries(commands)) {
      await run(`${line} -o here-${name}`);
      expect(
        (await run(`${line} -o there-${name} --store ${store}`, { EFOREST_REDIS_URL: url })).status,
      ).toBe(0);
      expect(areSame(`here-${name}`, `there-${name}`)).toBe(true);
    }
    expect([readdirSync(store), await first.kill('SIGTERM')]).toEqual([[], 0]);
  });

  test('outlast a worker that is killed in a shard, and a restart of Redis', async () => {
    const first = await worker();
    const job = submit(`${TRAIN} -o tough.eforest`);
    await until(() => filesEndingIn('.result').length >= 2);
    await first.kill();
    const done = filesEndingIn('.result').length;
    await worker();
    await until(() => filesEndingIn('.result').length >= done + 2);
    await state.redis.kill();
    state.redis = await startRedis(at('redis'), port);
    await expectSameModel(job, 'tough.eforest');
  });

  test('are taken up again after the command is killed', async () => {
    await worker();
    const killed = submit(`${TRAIN} -o again.eforest`);
    await until(() => filesEndingIn('.result').length >= 3);
    await killed.kill();
    const job = submit(`${TRAIN} -o again.eforest`);
    await expectSameModel(job, 'again.eforest');
    expect(Number(/Reused (\d+) finished/.exec(job.output)[1])).toBeGreaterThanOrEqual(3);
  });

  test('leave no rows when they are stopped, and none for long when they are killed', async () => {
    const stopAfterTrees = async (signal) => {
      const [own, job] = [await worker(), submit(`${TRAIN} --seed 1 -o stopped.eforest`)];
      const before = filesEndingIn('.result').length;
      await until(() => filesEndingIn('.result').length > before);
      await Promise.all([own.kill(), job.kill(signal)]);
    };
    await stopAfterTrees('SIGTERM');
    expect(filesEndingIn('.part')).toEqual([]);
    await stopAfterTrees('SIGKILL');
    await (await worker()).kill();
    expect(filesEndingIn('.part')).not.toEqual([]);
    const [folder] = readdirSync(store);
    utimesSync(join(store, folder), 0, 0);
    await worker();
    expect([filesEndingIn('.part'), filesEndingIn('.result').length > 0]).toEqual([[], true]);
    await running.at(-1).kill();
    rmSync(join(store, folder), { recursive: true });
    const { redis } = await connect(url);
    await redis.flushdb();
    redis.disconnect();
  });

  const expectFailure = async (line, message) => {
    const { status, err } = await run(line);
    expect([status, err]).toEqual([1, expect.stringMatching(message)]);
    expect(err).not.toContain(PASSWORD);
  };
  const FEW = 'train rows.npy --trees 3 --method random -o never.eforest';

  test('say so when there is no Redis, or the password is wrong', async () => {
    await expectFailure(
      remotely(FEW).replace(port, await freePort()),
      /Cannot use Redis at 127.0.0.1:\d+: .*ECONNREFUSED/,
    );
    await expectFailure(remotely(FEW).replace(PASSWORD, `${PASSWORD}2`), /Cannot use Redis.*WRONGPASS/);
  });

  test('say so when there is no worker, or Redis stays away', async () => {
    await expectFailure(remotely(`${FEW} --patience 3`), /No worker is connected.*eforest worker/);
    const job = submit(`${FEW} --patience 4`);
    await until(() => filesEndingIn('.part').length > 0);
    await state.redis.kill();
    expect([await job.exited, job.output]).toEqual([
      1,
      expect.stringMatching(/does not answer\. Start it again/),
    ]);
    state.redis = await startRedis(at('fresh'), port);
  });

  test('go by the workers that can take them, whatever the list of clients says', async () => {
    const { redis } = await connect(url);
    const urlOf = async (user, forbidden, database) => {
      await redis.acl('SETUSER', user, 'on', `>${PASSWORD}`, '~bull:eforest:*', '+@all', forbidden);
      return `redis://${user}:${PASSWORD}@127.0.0.1:${port}/${database}`;
    };
    const [served, unserved, stuck] = await Promise.all([
      urlOf('blind', '-client|list', 1),
      urlOf('blind', '-client|list', 2),
      urlOf('stuck', '-bzpopmin', 3),
    ]);
    redis.disconnect();
    mkdirSync(at('other-store'));
    running.push(...(await Promise.all([served, stuck].map((each) => startWorker(each, at('other-store'))))));
    const jobAt = (where, name) =>
      `train rows.npy --trees 3 --method random -o ${name} --patience 3 --redis ${where} --store other-store`;
    const [{ status }] = await Promise.all([
      run(jobAt(served, 'served')),
      expectFailure(jobAt(unserved, 'unserved'), /eforest: No worker is connected to database 2/),
      expectFailure(jobAt(`${url}/3`, 'stuck'), /eforest: No worker is connected to database 3/),
      expectError(connect(`${url}/99`), 'CLUSTER', /DB index is out of range/),
    ]);
    expect(status).toBe(0);
  });

  test('say so when a worker cannot see the store', async () => {
    mkdirSync(at('elsewhere'));
    await worker(at('elsewhere'));
    await expectFailure(remotely(FEW), /cannot see .*elsewhere.*store must be the same/);
  });

  test('say so when a worker is of another version', async () => {
    cpSync(join(ROOT, 'dist'), at('other/dist'), { recursive: true });
    for (const name of ['node_modules', 'build']) symlinkSync(join(ROOT, name), at(`other/${name}`));
    const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
    writeFileSync(at('other/package.json'), JSON.stringify({ ...manifest, version: '99.0.0' }));
    await worker(store, COMMAND.replace(ROOT, at('other')));
    await expectFailure(remotely(FEW), /eforest 99.0.0, but the job comes from/);
  });

  test('say so when a shard keeps failing', async () => {
    const job = submit(FEW);
    await until(() => filesEndingIn('.part').length >= 4);
    for (const name of filesEndingIn('.part')) writeFileSync(join(store, name), 'spoilt');
    await worker();
    expect([await job.exited, job.output]).toEqual([1, expect.stringMatching(/failed for good.*is damaged/)]);
  });
});
