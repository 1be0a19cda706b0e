import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { read, write } from '#src/index.js';
import { expectError, expectSame, randomBytes, randomMatrix, scratchFolder } from '../support/helpers.js';

const at = scratchFolder();
const deepImages = (count, shape) => ({
  ...randomMatrix(
    Uint16Array,
    count,
    shape.reduce((a, b) => a * b),
    (random) => 7400 + 300 * random(),
  ),
  shape: [count, ...shape],
});
const deepPixel = (values) =>
  sharp(Uint16Array.from(values), { raw: { width: 1, height: 1, channels: values.length } }).toColourspace(
    values.length > 2 ? 'rgb16' : 'grey16',
  );

test.each([[[4, 5]], [[4, 5, 3]]])('images of %j keep 16 bits, read and written', async (shape) => {
  const [images, folder] = [deepImages(3, shape), at(`deep${shape.length}/`)];
  await write(folder, images);
  expect(await sharp(`${folder}000000.png`).metadata()).toMatchObject({ depth: 'ushort' });
  expectSame(await read(folder), images);
  for (const dtype of ['uint16', 'float32'])
    expectSame(await read(folder, { schema: { kind: 'matrix', dtype, shape } }), images);
  await expectError(write(at('a.jpg'), deepImages(1, shape)), 'UNKNOWN_FORMAT', /uint16 as PNG/);
});

test('a colour profile does not change 16 bits', async () => {
  await deepPixel([0, 65_535, 0]).withIccProfile('p3').png().toFile(at('profile.png'));
  const stored = await sharp(at('profile.png'), { ignoreIcc: true })
    .toColourspace('rgb16')
    .raw({ depth: 'ushort' })
    .toBuffer();
  expect([...(await read(at('profile.png'))).data]).toEqual(
    [0, 2, 4].map((byte) => stored.readUInt16LE(byte)),
  );
});

test('beside 16 bits, bytes are scaled so that white stays white', async () => {
  mkdirSync(at('mixed'));
  await write(at('mixed/1.png'), { data: Uint8Array.of(255, 1, 0), shape: [1, 1, 1, 3] });
  await deepPixel([7430]).png().toFile(at('mixed/2.png'));
  await deepPixel([1, 2, 3, 0]).png().toFile(at('mixed/3.png'));
  await deepPixel([7431, 65_535]).png().toFile(at('mixed/4.png'));
  // sharp's white is 255 in the upper byte.
  const white = [0xff00, 0xff00, 0xff00];
  expect([...(await read(at('mixed'))).data]).toEqual([
    65_535,
    257,
    0,
    7430,
    7430,
    7430,
    ...white,
    7431,
    7431,
    7431,
  ]);
});

test('a model of bytes refuses an image of 16 bits', async () => {
  await deepPixel([7430]).png().toFile(at('grey.png'));
  const schema = { kind: 'matrix', dtype: 'uint8', shape: [1, 1] };
  await expect(read(at('grey.png'), { schema })).rejects.toThrow(/16 bits for each value, more than the 8/);
});

test.each([
  [
    ['a.jpg', 'a.png'],
    ['a.jpg.png', 'a.png'],
  ],
  [
    ['a.png', 'a.jpg', 'a.webp'],
    ['a.png', 'a.jpg.png', 'a.webp.png'],
  ],
])('%j are written as %j', async (values, names) => {
  const folder = at(`${values.length}/`);
  const { data } = randomBytes(values.length, 1);
  await write(folder, { data, shape: [values.length, 1, 1], ids: [{ name: 'file', values }] });
  expect(readdirSync(folder)).toEqual(names.toSorted());
  expect([...(await read(names.map((name) => folder + name))).data]).toEqual([...data]);
});

test('an animation is refused, since only its first frame would be read', async () => {
  const frame = (background) =>
    sharp({ create: { width: 2, height: 2, channels: 3, background } })
      .png()
      .toBuffer();
  const [first, second] = [await frame('black'), await frame('white')];
  await sharp([first, second], { join: { animated: true } }).toFile(at('moving.webp'));
  // The chunk that counts an animated PNG's frames follows its header.
  const control = Buffer.from('\0\0\0\x08acTL\0\0\0\x02\0\0\0\0\0\0\0\0', 'latin1');
  control.writeUInt32BE(crc32(control.subarray(4, 16)), 16);
  writeFileSync(at('moving.png'), Buffer.concat([first.subarray(0, 33), control, first.subarray(33)]));
  for (const name of ['moving.webp', 'moving.png'])
    await expectError(read(at(name)), 'BAD_SHAPE', /an animation/);
});
