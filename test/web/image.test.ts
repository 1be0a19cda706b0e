import { mkdtempSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { drawShapes, seededRandom } from '#src/data/rows/drawings.js';
import { train } from '#src/index.js';
import { eforest, quiet, randomMatrix, scratchFolder } from '../support/helpers.js';
import { choose, download, press, stroke, touch } from './actions.js';
import { inBrowsers, PHONE, SMALL_LAPTOP, visit } from './browser.js';
import { trainShapes } from './models.js';
import { eventually, isInView, overflow, picture, settled, shades, stat } from './sights.js';

const at = scratchFolder();
const shapes = await trainShapes({ refine: true });

const imageOf = (greys) => sharp(Buffer.from(greys), { raw: { width: 28, height: 28, channels: 1 } });
const greysOf = async (png) => [...(await sharp(png).extractChannel(0).raw().toBuffer())];
const pixel = (row, x, y) => row[28 * y + x];
const distanceOf = (a, b) => a.reduce((sum, value, i) => sum + Math.abs(value - b[i]), 0) / a.length;

async function openImage(page, greys) {
  await choose(page, 'drawing.png', await imageOf(greys).png().toBuffer());
  await eventually(() => shades(page, 'Original')).toEqual([...greys]);
  await settled(page);
}

function main() {
  test('an image comes back at once, and the controls and downloads agree with the library and the command', async () => {
    const { page } = await visit({ shapes }, { viewport: PHONE });
    expect(await stat(page, 'Code size')).toBe('200 bytes');
    expect(await overflow(page)).toBe(0);

    const { data } = drawShapes(1, 5);
    await openImage(page, data);
    const whole = Number(await stat(page, 'Mean box width'));
    await page.getByLabel('Trees lost').fill('60');
    await page.getByLabel('refined').press('ArrowRight');
    await settled(page);
    expect(Number(await stat(page, 'Mean box width'))).toBeGreaterThan(whole);

    const file = await download(page, 'Download code');
    const { codes } = JSON.parse(file);
    const own = (await shapes.encode({ data, shape: [1, 28, 28] }, quiet)).data;
    expect(codes[0].filter((leaf) => leaf === null)).toHaveLength(60);
    expect(codes[0].map((leaf, tree) => leaf ?? own[tree])).toEqual([...own]);
    const back = (await shapes.decode(codes, { value: 'mean' })).data;
    expect(await greysOf(await download(page, 'Download image'))).toEqual([...back]);
    const error = back.reduce((sum, pixel, i) => sum + (pixel - data[i]) ** 2, 0) / 784;
    expect(Number((await stat(page, 'Mean squared error')).replace(',', ''))).toBeCloseTo(error, 0);
    const distance = back.reduce((sum, pixel, i) => sum + Math.abs(pixel - data[i]), 0) / 784;
    const [, said] = /off by ([\d.]+) on average/.exec(await page.locator('.stats').textContent());
    expect(Number(said)).toBeCloseTo(distance, 0);

    await shapes.save(at('shapes.eforest'));
    writeFileSync(at('code.json'), file);
    const folder = join(mkdtempSync(at('decoded-')), 'images');
    const { status } = await eforest([
      'decode',
      at('shapes.eforest'),
      at('code.json'),
      '--value',
      'mean',
      '-o',
      `${folder}/`,
    ]);
    expect(status).toBe(0);
    expect(await greysOf(join(folder, readdirSync(folder)[0]))).toEqual([...back]);
  });

  test('a first stroke takes the place of the sample, and a second adds to it', async () => {
    const { page } = await visit({ shapes });
    expect(await page.locator('.original figcaption').textContent()).toContain('A sample');
    expect(pixel(await shades(page, 'Original'), 14, 14)).toBeGreaterThan(100);
    await stroke(page, [0.2, 0.125], [0.8, 0.125]);
    await stroke(page, [0.2, 0.875], [0.8, 0.875]);
    await settled(page);
    const drawn = await shades(page, 'Original');
    expect([3, 24].map((y) => pixel(drawn, 14, y))).toEqual([238, 238]);
    expect(Math.max(...drawn.slice(6 * 28, 22 * 28))).toBe(0);
    expect(await page.locator('.original figcaption').textContent()).not.toContain('sample');
    const copy = await shapes.decode(await shapes.encode([drawn], quiet));
    expect(await shades(page, 'Reconstruction')).toEqual([...copy.data]);
  });

  test('on a black 7 on white the pen is dark, and the page says to invert', async () => {
    const { page } = await visit({ shapes }, { viewport: PHONE });
    const isInk = (x, y) =>
      (y > 4 && y < 8 && x > 6 && x < 21) || (y > 7 && y < 24 && Math.abs(x - 23 + y / 2) < 2);
    await openImage(
      page,
      Uint8Array.from({ length: 784 }, (_, i) => (isInk(i % 28, Math.floor(i / 28)) ? 0 : 255)),
    );
    expect(await isInView(page.getByText('Try Invert'))).toBe(true);
    await stroke(page, [0.125, 0.5], [0.125, 0.8]);
    const drawn = await shades(page, 'Original');
    expect([pixel(drawn, 3, 18), pixel(drawn, 14, 6), pixel(drawn, 25, 18)]).toEqual([17, 0, 255]);

    await press(page, 'Invert');
    await stroke(page, [0.875, 0.5], [0.875, 0.8]);
    await settled(page);
    expect(pixel(await shades(page, 'Original'), 24, 18)).toBe(238);
    expect(await page.getByText('Try Invert').count()).toBe(0);
  });

  test('on a phone and a small laptop, the copy and a message about a TIFF are in view', async () => {
    const { page } = await visit({ shapes });
    for (const viewport of [PHONE, SMALL_LAPTOP]) {
      await page.setViewportSize(viewport);
      await choose(page, 'scan.tiff', await imageOf(drawShapes(1, 5).data).tiff().toBuffer());
      expect(await page.getByRole('alert').textContent()).toContain('“scan.tiff” is not an image');
      expect(await isInView(page.getByRole('alert'))).toBe(true);
      await stroke(page, [0.5, 0.1]);
      expect(await page.getByRole('alert').count()).toBe(0);
      for (const name of ['Original', 'Reconstruction'])
        expect(await isInView(picture(page, name))).toBe(true);
    }
  });

  test('an erased part of the sample is filled in, beside it on a phone', async () => {
    const { page } = await visit({ shapes }, { viewport: PHONE });
    const sample = await shades(page, 'Original');
    await page.getByLabel('Eraser').press('Space');
    await stroke(page, [0.5, 0.45], [0.5, 0.55]);
    await settled(page);
    const [erased, filled] = [await shades(page, 'Original'), await shades(page, 'Filled in')];
    expect(pixel(erased, 14, 14)).toBe(null);
    expect(erased.map((shade, i) => shade ?? sample[i])).toEqual(sample);
    expect(filled.map((shade, i) => erased[i] ?? shade)).toEqual(filled);
    expect(pixel(filled, 14, 14)).toBeGreaterThan(100);
    expect(await isInView(picture(page, 'Filled in'))).toBe(true);

    await page.reload();
    await settled(page);
    expect(await shades(page, 'Filled in')).toEqual(filled);
    expect(await page.getByLabel('Eraser').isChecked()).toBe(true);
  });
}

function rest() {
  test('the error counts what was erased, a stroke is undone, and Clear suits the model', async () => {
    const { page } = await visit({ shapes });
    const drawn = await shades(page, 'Original');
    await page.getByLabel('Eraser').press('Space');
    await stroke(page, [0.2, 0.5], [0.8, 0.5]);
    await settled(page);
    const error =
      (await shades(page, 'Reconstruction')).reduce((sum, shade, i) => sum + (shade - drawn[i]) ** 2, 0) /
      784;
    expect(Number((await stat(page, 'Mean squared error')).replace(',', ''))).toBeCloseTo(error, 0);
    await press(page, 'Undo');
    expect(await shades(page, 'Original')).toEqual(drawn);

    await openImage(page, Array(784).fill(255));
    await press(page, 'Clear');
    expect(Math.max(...(await shades(page, 'Original')))).toBe(0);
  });

  test('samples look like the training images but are none of them, and have their background', async () => {
    const random = seededRandom(1);
    // An upright dark bar on white paper, somewhere in the middle of 12 × 12 pixels.
    const bars = Array.from({ length: 300 }, () => {
      const [middle, top] = [4 + 3 * random(), 1 + 3 * random()];
      const inkAt = (x, y) => (y > top && y < 10 ? Math.max(1 - ((x - middle) / 1.6) ** 2, 0) : 0);
      return Array.from({ length: 144 }, (_, i) => Math.round(255 - 255 * inkAt(i % 12, Math.floor(i / 12))));
    });
    const trainOnBars = (options) =>
      train({ data: Uint8Array.from(bars.flat()), shape: [300, 12, 12] }, { trees: 50, ...options });
    const { page } = await visit({ bars: await trainOnBars(), plain: await trainOnBars({ sample: 0 }) });
    const distanceToBars = (row) => Math.min(...bars.map((bar) => distanceOf(row, bar)));
    const first = await shades(page, 'Original');
    await press(page, 'Another sample');
    await settled(page);
    const second = await shades(page, 'Original');
    expect(second).not.toEqual(first);
    for (const sample of [first, second]) {
      expect(distanceToBars(sample)).toBeGreaterThan(0);
      expect(distanceToBars(sample)).toBeLessThan(distanceToBars(Array(144).fill(255)) / 2);
    }
    await press(page, 'Undo');
    expect(await shades(page, 'Original')).toEqual(first);
    expect(await page.getByRole('button', { name: 'Undo' }).isEnabled()).toBe(false);

    await page.getByLabel('Model').selectOption('plain');
    await settled(page);
    const shape = await shades(page, 'Original');
    expect(shape[0]).toBe(255);
    expect(Math.min(...shape)).toBeLessThan(100);
    await press(page, 'Invert');
    await press(page, 'Clear');
    expect(Math.min(...(await shades(page, 'Original')))).toBe(255);
  });

  test('a download waits for the last change, which the caption tells and a reload keeps', async () => {
    const { page, server } = await visit({ shapes }, { hasClock: true });
    await page.clock.pauseAt(Date.now() + 60_000);
    server.pause(/decode/);
    await page.getByLabel('Trees lost').fill('60');
    page.getByText('Download code').and(page.locator('[aria-busy=true]')).waitFor().then(server.resume);
    const { codes } = JSON.parse(await download(page, 'Download code'));
    expect(codes[0].filter((leaf) => leaf === null)).toHaveLength(60);
    await page.clock.resume();
    await page.getByLabel('median').press('Space');
    await page.reload();
    await settled(page);
    expect(await page.locator('.code figcaption').textContent()).toBe('One leaf in 40 of 100 trees.');
    expect(await page.getByLabel('median').isChecked()).toBe(true);
  });

  test('on a phone a swipe leaves no mark, and the copy, its controls and its error fit the screen', async () => {
    const { page } = await visit(
      { ['long'.repeat(15)]: shapes, shapes },
      { viewport: PHONE, hasTouch: true },
    );
    async function expectSwipeToScroll() {
      const before = await shades(page, 'Original');
      await touch(page, [[0.5, 0.8]], [[0.52, 0.5]], [[0.52, 0.1]]);
      await eventually(() => page.evaluate(() => scrollY)).toBeGreaterThan(0);
      expect(await shades(page, 'Original')).toEqual(before);
      await page.reload();
      await settled(page);
      await page.evaluate(() => scrollTo(0, 0));
    }
    expect(await overflow(page)).toBe(0);
    await expectSwipeToScroll();
    await openImage(page, drawShapes(1, 5).data);
    await expectSwipeToScroll();
    await page.getByLabel('Eraser').press('Space');
    await expectSwipeToScroll();
    await touch(page, [[0.2, 0.2]], [[0.5, 0.2]], [[0.5, 0.8]]);
    await eventually(async () => pixel(await shades(page, 'Original'), 14, 20)).toBe(null);

    const [top, bottom] = await page.evaluate(() =>
      ['.picked canvas', '.stat:last-child b'].map((part) =>
        document.querySelector(part).getBoundingClientRect().toJSON(),
      ),
    );
    expect(bottom.bottom - top.top).toBeLessThan(PHONE.height);
  });

  test('two fingers draw two lines', async () => {
    const { page } = await visit({ shapes }, { viewport: PHONE, hasTouch: true, isMobile: true });
    await press(page, 'Clear');
    await touch(page, ...[0.2, 0.4, 0.6, 0.8].map((down) => [0.125, 0.875].map((across) => [across, down])));
    await eventually(async () => pixel(await shades(page, 'Original'), 24, 20)).toBe(238);
    const drawn = await shades(page, 'Original');
    expect(pixel(drawn, 3, 20)).toBe(238);
    expect(Math.max(...drawn.filter((_, i) => i % 28 > 6 && i % 28 < 21))).toBe(0);
  });

  test('black and white come from the training range', async () => {
    const { data, shape } = drawShapes(150, 0);
    const scaled = (Type, black, white) =>
      train(
        { data: Type.from(data, (byte) => black + (byte * (white - black)) / 255), shape },
        { trees: 200 },
      );
    const scales = {
      sixteen: [Uint8Array, 0, 16],
      signed: [Float32Array, -1, 1],
      floats: [Float64Array, 0, 255],
    };
    const models = {};
    for (const [name, scale] of Object.entries(scales)) models[name] = await scaled(...scale);
    const { page } = await visit(models);
    for (const [name, [, ...ends]] of Object.entries(scales)) {
      await page.getByLabel('Model').selectOption(name);
      await settled(page);
      const shown = [
        await page.getByLabel('Black is').inputValue(),
        await page.getByLabel('White is').inputValue(),
      ];
      expect(shown.map(Number)).toEqual(ends);
      const [original, copy] = [await shades(page, 'Original'), await shades(page, 'Reconstruction')];
      expect(distanceOf(original, copy)).toBeLessThan(distanceOf(original, Array(784).fill(0)) / 3);
    }
  });

  test('a colour pixel whose blue alone is open does not look all open', async () => {
    const pixels = randomMatrix(Uint8Array, 100, 8 * 8 * 3, (random, c) =>
      c % 3 === 2 ? 255 * Math.round(random()) : 90,
    );
    const { page } = await visit({
      colour: await train({ ...pixels, shape: [100, 8, 8, 3] }, { trees: 20 }),
    });
    await page.getByLabel('Trees lost').fill('20');
    await settled(page);
    expect(await stat(page, 'Mean box width')).toBe('85');
    // A third of the way along the legend, whose red goes from 92 at a quarter to 200 at a half.
    expect(new Set(await shades(page, 'Box width'))).toEqual(new Set([128]));
  });
}

inBrowsers({ main, rest });
