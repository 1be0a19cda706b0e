/** A server's processor time for a request: in an earlier release, now, and in a route that only moves the bytes. */
import { join } from 'node:path';
import { readSource } from '../../src/data/io/read.js';
import { type Matrix, read } from '../../src/index.js';
import { sourceOf } from '../../src/runtime/source.js';
import { counted } from '../../src/wording.js';
import { takeRows } from '../data.js';
import type { Exchange } from '../http/client.js';
import { learn } from '../http/exchange.js';
import { type Field, FORMATS, type Format } from '../http/formats.js';
import { serverLoad } from '../http/load.js';
import { type Server, withServerOn } from '../http/server.js';
import { CODINGS, type Coding, quiet } from '../jobs.js';
import { turnOf } from '../measure.js';
import { commandIn } from '../paths.js';
import { ratioOf } from '../statistics.js';
import { alternateMetered } from '../usage/threads.js';
import type { Comparison, Trial } from './speed.js';

type Formats = Record<Field, Format>;

/** `earlier` is for a format that the earlier release lacks. */
export type Serving = { rows: number; format: Format; clients?: number; earlier?: Formats } & Pick<
  Comparison,
  'goal'
>;

/** Each release has a model of its own, so the codes to decode come from its server. */
async function codingExchange(
  { model }: Server,
  coding: Coding,
  rows: Matrix,
  formats: Formats,
): Promise<Exchange> {
  const post = async (route: Coding, field: Field, batch: Matrix, wanted: Format) =>
    learn({
      url: `${model}/${route}`,
      headers: { 'content-type': formats[field].type, accept: wanted.type },
      body: await formats[field].body(field, batch),
    });
  if (coding === 'encode') return post(coding, 'rows', rows, formats.codes);
  const { right } = await post('encode', 'rows', rows, FORMATS.npy);
  return post(coding, 'codes', await readSource(sourceOf(right), 'npy'), formats.rows);
}

export function timeServing(
  { sides, subject, workers, pace }: Trial,
  servings: Serving[],
): Promise<Comparison[]> {
  const serve = <Result>(side: number, command: string, use: (server: Server) => Promise<Result>) =>
    withServerOn(sides[side]!.modelFile, { workers, command }, use);
  async function compare(old: Server, present: Server, echo: Server): Promise<Comparison[]> {
    const comparisons: Comparison[] = [];
    const test = await read(subject.test, quiet);
    for (const { rows, format, clients = 1, earlier, goal } of servings) {
      const load = { rows: 1, clients, seconds: turnOf(pace, 3) };
      for (const coding of CODINGS) {
        const [batch, formats] = [takeRows(test, rows), { rows: format, codes: format }];
        const before = await codingExchange(old, coding, batch, earlier ?? formats);
        const after = await codingExchange(present, coding, batch, formats);
        const bare = await learn({ ...after, url: `${echo.model}?bytes=${after.right.length}` });
        const loads = [
          serverLoad(old, load, [before]),
          serverLoad(present, load, [after]),
          serverLoad(echo, load, [bare]),
        ];
        const [was, is, limit] = (await alternateMetered(loads, pace)).map(({ coreCost }) => coreCost);
        const name = `${coding} ${counted(rows, 'row')} as ${format.name}, ${counted(clients, 'client')}`;
        comparisons.push({ name, goal, earlier: was!, present: is!, ofLimit: ratioOf(limit!, is!, 100) });
      }
    }
    return comparisons;
  }
  return serve(0, commandIn(sides[0]!.release.root), (old) =>
    serve(1, commandIn(sides[1]!.release.root), (present) =>
      serve(1, join(import.meta.dirname, '../http/echo.js'), (echo) => compare(old, present, echo)),
    ),
  );
}
