/** Whether the server keeps its answers right, and gives its memory back, over many reloads and many batches. */
import { link, rename } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { unpack } from 'msgpackr';
import { type Forest, type Pool, train } from '../../src/index.js';
import { counted, grouped, inBytes } from '../../src/wording.js';
import { bytesOf } from '../data.js';
import { ensure, quiet, type RoundTrip, resized, withPools } from '../jobs.js';
import { now } from '../measure.js';
import type { Section } from '../report/report.js';
import type { Settings } from '../suite.js';
import { target } from '../targets.js';
import type { Workload } from '../workload.js';
import { type Call, send, TIMEOUT_SECONDS } from './client.js';
import { ask, callOf, exchangeOf } from './exchange.js';
import { gaugesOf } from './gauges.js';
import { type Server, withServer } from './server.js';
import { closedLoop, during, forSeconds } from './traffic.js';

/** A rest outlasts the timers after which the server's threads collect their garbage. */
const SIZES = {
  full: { reloads: 20, batches: 10_000, warmUpSeconds: 2, restSeconds: 2 },
  quick: { reloads: 2, batches: 40, warmUpSeconds: 0, restSeconds: 0 },
};
type Sizes = typeof SIZES.full;

/** Large enough that body, work and reply each cross to another thread, where shared memory can linger. */
const BATCH_ROWS = 100;
/** So many scores are computed on the thread that writes them, which therefore sees the model too. */
const SCORED_ROWS = 200;
const POLL_MS = 20;

/** A request, and for each fingerprint the result that goes with it. */
interface Question {
  call: Call;
  resultOf(reply: { codes: { data: Buffer }; scores: number[] }): unknown;
  results: Map<string, unknown>;
}

/** Resident bytes: at rest before and after, and on the way. */
interface Course {
  before: number;
  after: number;
  along: number[];
}

async function atRest(server: Server, { restSeconds }: Sizes): Promise<number> {
  await sleep(1000 * restSeconds);
  return (await gaugesOf(server)).residentBytes;
}

async function questionsOf(
  model: string,
  trip: RoundTrip,
  forests: Forest[],
  pool: Pool,
): Promise<Question[]> {
  const byModel = async (result: (forest: Forest) => Promise<unknown>) =>
    new Map(
      await Promise.all(forests.map(async (each) => [each.info.fingerprint, await result(each)] as const)),
    );
  const encoding = async (batch: RoundTrip): Promise<Question> => ({
    call: callOf(model, 'encode', batch, 'msgpack'),
    resultOf: ({ codes }) => codes.data,
    results: await byModel(async (each) => bytesOf((await each.encode(batch.rows, { ...quiet, pool })).data)),
  });
  const scoring = async (batch: RoundTrip): Promise<Question> => ({
    call: { ...callOf(model, 'encode', batch, 'msgpack'), url: `${model}/score` },
    resultOf: ({ scores }) => scores,
    results: await byModel(async (each) => [...(await each.score(batch.rows, { ...quiet, pool })).scores]),
  });
  return Promise.all([
    encoding(resized(trip, 1)),
    encoding(resized(trip, BATCH_ROWS)),
    scoring(resized(trip, SCORED_ROWS)),
  ]);
}

/** Gives the fingerprint of the model that answered. */
async function put({ call, resultOf, results }: Question): Promise<string> {
  const { status, headers, body } = await send(call);
  if (status !== 200) ensure(false, `status 200 from ${call.url}, but got ${body.subarray(0, 300)}`);
  const reply = unpack(body);
  ensure(reply.fingerprint === headers['eforest-fingerprint'], 'one fingerprint in header and body');
  ensure(
    isDeepStrictEqual(resultOf(reply), results.get(reply.fingerprint)),
    'the result of the model that is named',
  );
  return reply.fingerprint;
}

async function swapIn(server: Server, file: string): Promise<void> {
  const { reloads } = await gaugesOf(server);
  await link(file, `${server.file}.next`);
  await rename(`${server.file}.next`, server.file);
  server.child.kill('SIGHUP');
  for (const end = now() + TIMEOUT_SECONDS; ; await sleep(POLL_MS)) {
    const gauges = await gaugesOf(server);
    ensure(gauges.failedReloads === 0 && now() < end, 'every reload to succeed');
    if (gauges.reloads > reloads) return;
  }
}

async function reloadOften(server: Server, forests: Forest[], questions: Question[], sizes: Sizes) {
  const files = forests.map((_, place) => `${server.file}.${place}`);
  await link(server.file, files[0]!);
  await forests[1]!.save(files[1]!);
  let replies = 0;
  const traffic = questions.map((question) => closedLoop(1, () => put(question).then(() => replies++)));
  await during(traffic, forSeconds(sizes.warmUpSeconds));
  const before = await atRest(server, sizes);
  const along: number[] = [];
  replies = 0;
  await during(traffic, async () => {
    for (let reload = 1; reload <= sizes.reloads; reload++) {
      await swapIn(server, files[reload % 2]!);
      const answering = await Promise.all(questions.map(put));
      const isNew = (fingerprint: string): boolean => fingerprint === forests[reload % 2]!.info.fingerprint;
      ensure(answering.every(isNew), 'the new model to answer after a reload');
      along.push((await gaugesOf(server)).residentBytes);
    }
  });
  return { before, along, after: await atRest(server, sizes), replies };
}

async function sendBatches(server: Server, batch: RoundTrip, workers: number, sizes: Sizes): Promise<Course> {
  const exchange = await exchangeOf(server.model, 'encode', batch, 'msgpack');
  const sendSome = (): Promise<unknown> => {
    let left = sizes.batches / sizes.reloads;
    return Promise.all(
      Array.from({ length: 2 * workers }, async () => {
        while (left-- > 0) await ask(exchange);
      }),
    );
  };
  await sendSome();
  const before = await atRest(server, sizes);
  const along: number[] = [];
  while (along.length < sizes.reloads) {
    await sendSome();
    along.push((await gaugesOf(server)).residentBytes);
  }
  return { before, along, after: await atRest(server, sizes) };
}

export async function measureReloads(
  { rows, trees, trip }: Workload,
  { workers, quick }: Settings,
): Promise<Section> {
  const sizes = quick ? SIZES.quick : SIZES.full;
  const batch = resized(trip, BATCH_ROWS);
  const { batches, reloads } = await withPools([{ workers }], async ([pool]) => {
    const forests = [trip.forest, await train(rows, { ...quiet, trees, pool, seed: 1 })];
    return withServer(trip.forest, { workers }, async (server) => ({
      batches: await sendBatches(server, batch, workers, sizes),
      reloads: await reloadOften(
        server,
        forests,
        await questionsOf(server.model, trip, forests, pool!),
        sizes,
      ),
    }));
  });

  const { modelBytes } = trip.forest.info;
  const passedBytes = sizes.batches * (batch.rows.data.byteLength + batch.codes.data.byteLength);
  const [reloadsName, batchesName] = [counted(sizes.reloads, 'reload'), `${grouped(sizes.batches)} batches`];
  const courses = [
    { name: reloadsName, ...reloads },
    { name: batchesName, ...batches },
  ];
  return {
    title: 'Reloads and long use',
    notes: [
      `The file is swapped between two models of ${inBytes(modelBytes)}, while three clients encode 1 and ` +
        `${BATCH_ROWS} rows and score ${SCORED_ROWS}. All ${grouped(reloads.replies)} requests got the result of ` +
        'the model that their reply names.',
      `Ahead of that, the server encodes ${batchesName} of ${BATCH_ROWS} rows, ${inBytes(passedBytes)} of rows and ` +
        `codes. "Before" follows a warm-up, and both it and "after" follow ${sizes.restSeconds} s of rest.`,
    ],
    tables: [
      {
        title: "The server's resident memory",
        columns: [
          { title: 'over' },
          ...['before', 'highest', 'after'].map((title) => ({ title, unit: 'MB' })),
        ],
        rows: courses.map(({ name, before, along, after }) => [
          name,
          ...[before, Math.max(...along), after].map((bytes) => ({ value: bytes / 1e6 })),
        ]),
      },
    ],
    plots: [
      {
        kind: 'lines',
        title: "The server's resident memory, under load",
        x: { title: `reloads, or times ${grouped(sizes.batches / sizes.reloads)} batches` },
        y: { title: 'MB' },
        points: courses.flatMap(({ name, along }) =>
          along.map((bytes, place) => ({ series: name, x: place + 1, y: { value: bytes / 1e6 } })),
        ),
      },
    ],
    targets: [
      target('reloadGrowth', `memory left by ${reloadsName}, against one model`, {
        value: (100 * (reloads.after - reloads.before)) / modelBytes,
      }),
      target('batchGrowth', `memory left by ${batchesName}`, {
        value: (batches.after - batches.before) / 1e6,
      }),
    ],
  };
}
