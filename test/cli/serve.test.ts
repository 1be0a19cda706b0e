import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { train } from '#src/index.js';
import { COMMAND, eforest, scratchFolder } from '../support/helpers.js';
import { launch, until } from '../support/processes.js';

const at = scratchFolder();
const rows = ['Nordkapp', 'Tarifa', 'Sagres'].map((place, size) => ({ place, size }));
const forests = [await train(rows, { seed: 1 }), await train(rows, { seed: 2 })];
await forests[0].save(at('m.eforest'));

test('SIGHUP reloads, a bad file leaves the old model, and the log has no row data', async () => {
  writeFileSync(at('token'), '\ufeffsecret\r\n');
  const server = launch(process.execPath, [
    COMMAND,
    'serve',
    at('m.eforest'),
    '--port',
    '0',
    '--token-file',
    at('token'),
  ]);
  try {
    await until(() => server.output.includes('Serving'));
    const encode = async (size) => {
      const reply = await fetch(`${/Serving m at (\S+)/.exec(server.output)[1]}/v1/models/m/encode`, {
        method: 'POST',
        headers: { 'content-type': 'application/json', authorization: 'Bearer secret' },
        body: JSON.stringify({ rows: [{ place: 'Finisterre', size }] }),
      });
      return reply.json();
    };
    expect((await encode('Tarifa')).code).toBe('BAD_VALUE');

    await forests[1].save(at('m.eforest'));
    server.kill('SIGHUP');
    await until(() => server.output.includes('reloaded'));
    writeFileSync(at('m.eforest'), 'no model');
    server.kill('SIGHUP');
    await until(() => server.output.includes('reload failed'));
    expect((await encode(1)).fingerprint).toBe(forests[1].info.fingerprint);
    await until(() => server.output.includes('"status":200'));
  } finally {
    expect(await server.kill('SIGTERM')).toBe(0);
  }
  const lines = server.output
    .split('\n')
    .filter((line) => line.includes('"request"'))
    .map((line) => JSON.parse(line));
  expect(lines).toMatchObject([
    { status: 400, error: 'BAD_VALUE', reqId: expect.any(String) },
    { status: 200, model: 'm', rows: 1 },
  ]);
  expect(server.output).not.toMatch(/Tarifa|Finisterre|secret/);
});

test('an empty token is refused', async () => {
  await forests[0].save(at('n.eforest'));
  const { status, err } = await eforest(['serve', at('n.eforest'), '--port', '0'], {
    env: { ...process.env, EFOREST_TOKEN: '' },
  });
  expect([status, err]).toEqual([2, expect.stringContaining('EFOREST_TOKEN must hold')]);
});
