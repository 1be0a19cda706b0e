/** `node job.js COMMAND`: trains, encodes and decodes in the working folder: a table, images, and over HTTP. */
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { read, write } from 'eforest';

const command = process.argv[2];
const eforest = (line) => execFileSync(command, line.split(' '), { encoding: 'utf8' });

const rows = Array.from({ length: 60 }, (_, row) => ({ a: row % 7, b: row % 11, c: row % 5 }));
const csv = `a,b,c\n${rows.map((row) => `${Object.values(row)}\n`).join('')}`;
writeFileSync('rows.csv', csv);

eforest('train rows.csv --trees 100 -o small.eforest');
eforest('encode small.eforest rows.csv -o codes.npy');
eforest('decode small.eforest codes.npy -o back.csv');
assert.equal(readFileSync('back.csv', 'utf8'), csv);

const images = { data: Uint8Array.from({ length: 6 * 16 }, (_, at) => (at * 37) % 256), shape: [6, 4, 4] };
await write('images/', images);
eforest('train images --trees 100 -o images.eforest');
eforest('encode images.eforest images -o image-codes.csv');
eforest('decode images.eforest image-codes.csv -o copies/');
assert.deepEqual([...(await read('copies')).data], [...images.data]);

const server = spawn(command, ['serve', 'small.eforest', '--port', '0', '--log-level', 'warn'], {
  stdio: ['ignore', 'pipe', 'inherit'],
  timeout: 120_000,
});
const exited = once(server, 'exit');
try {
  const [url] = /http:\S+/.exec(await Promise.race([once(server.stdout, 'data'), exited])) ?? [];
  assert(url, 'The server did not start.');
  const ask = async (path, request) => {
    const reply = await fetch(url + path, request);
    assert.equal(reply.status, 200, path);
    return reply;
  };
  const post = async (route, body) => {
    const request = { method: 'POST', headers: { 'Content-Type': 'application/json' } };
    return (await ask(`/v1/models/small/${route}`, { ...request, body: JSON.stringify(body) })).json();
  };
  const { codes } = await post('encode', { rows });
  assert.deepEqual((await post('decode', { codes })).rows, rows);
  assert.match(await (await ask('/')).text(), /main\.js/);
  for (const path of ['/main.js', '/style.css']) await (await ask(path)).text();
} finally {
  server.kill('SIGTERM');
}
assert.deepEqual(await exited, [0, null]);
