import { writeFileSync } from 'node:fs';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { drawShapes } from '#src/data/rows/drawings.js';
import { importForest, train } from '#src/index.js';
import { quiet, randomMatrix, scratchFolder } from '../support/helpers.js';
import { serviceOf } from '../support/service.js';
import { download, inChromium, overflow, press, settled, stat, visit } from './browser.js';

const at = scratchFolder();
const NARROW = { width: 360, height: 700 };
const MARKUP = '<img src=x onerror=alert(1)>';
const LABELS = ['=SUM(A1)', '</td><script>alert("a, b")</script>'];

const shapes = await train(drawShapes(150, 0), { trees: 100, refine: true });
const records = Array.from({ length: 200 }, (_, i) => ({
  size: i % 10,
  [MARKUP]: LABELS[i % 2],
  ['__proto__']: (i % 7) / 2,
}));
const table = await train(records, { trees: 100, ...quiet });
const HEADER = `size,${MARKUP},__proto__`;

async function choose(page, name, content) {
  await page.locator('[type=file]').setInputFiles({ name, mimeType: '', buffer: Buffer.from(content) });
}

const paste = (page, text) =>
  page.getByLabel('Rows as CSV').evaluate((box, pasted) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData('text/plain', pasted);
    box.select();
    box.dispatchEvent(new ClipboardEvent('paste', { clipboardData, cancelable: true }));
  }, text);

test('the files need no token, carry a strict policy, and stay out of the OpenAPI document', async () => {
  const { app } = serviceOf({ table }, { token: 'secret' });
  for (const url of ['/', '/main.js', '/style.css']) {
    const { statusCode, headers } = await app.inject(url);
    expect([statusCode, headers['x-content-type-options']]).toEqual([200, 'nosniff']);
    expect(headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  }
  expect((await app.inject('/..%2fserver/app.js')).statusCode).toBe(404);
  expect(Object.keys(app.swagger().paths).filter((path) => /^\/$|\.(js|css|html)$/.test(path))).toEqual([]);
});

inChromium('the page', () => {
  test('an image comes back at once, and the controls and downloads agree with the library', async () => {
    const page = await visit({ shapes }, { viewport: NARROW });
    expect(await stat(page, 'Code size')).toBe('100 bytes');
    expect(await overflow(page)).toBe(0);

    const { data } = drawShapes(1, 5);
    const png = await sharp(Buffer.from(data), { raw: { width: 28, height: 28, channels: 1 } })
      .png()
      .toBuffer();
    await Promise.all([page.waitForRequest(/encode/), choose(page, 'drawing.png', png)]);
    await settled(page);
    const whole = Number(await stat(page, 'Mean box width'));
    await page.getByLabel('Trees lost').fill('60');
    await page.getByLabel('refined').press('ArrowRight');
    await settled(page);
    expect(Number(await stat(page, 'Mean box width'))).toBeGreaterThan(whole);

    const { codes } = JSON.parse(await download(page, 'Download code'));
    const own = (await shapes.encode({ data, shape: [1, 28, 28] }, quiet)).data;
    expect(codes[0].filter((leaf) => leaf === null)).toHaveLength(60);
    expect(codes[0].map((leaf, tree) => leaf ?? own[tree])).toEqual([...own]);
    const back = (await shapes.decode(codes, { value: 'mean' })).data;
    const saved = await sharp(await download(page, 'Download image'))
      .extractChannel(0)
      .raw()
      .toBuffer();
    expect([...saved]).toEqual([...back]);
    const error = back.reduce((sum, pixel, i) => sum + (pixel - data[i]) ** 2, 0) / 784;
    expect(Number((await stat(page, 'Mean squared error')).replace(',', ''))).toBeCloseTo(error, 0);

    await choose(page, 'notes.png', 'no image');
    expect(await page.getByRole('alert').textContent()).toMatch(/notes.png” is not an image/);
  });

  test('a stroke is encoded, and a reply that was overtaken is dropped', async () => {
    const page = await visit({ shapes });
    await press(page, 'Clear');
    await settled(page);
    const [request] = await Promise.all([page.waitForRequest(/encode/), page.getByLabel('Original').click()]);
    const [row] = request.postDataJSON().rows;
    expect([row[0], row[14 * 28 + 14] > 100]).toEqual([0, true]);
    await settled(page);

    const held = [];
    await page.route(/decode/, (route) =>
      route.request().postDataJSON().codes[0].filter(Number.isInteger).length === 90
        ? held.push(route)
        : route.continue(),
    );
    await page.getByLabel('Trees lost').fill('10');
    await page.getByLabel('Trees lost').fill('70');
    await settled(page);
    expect(held).toHaveLength(3);
    await Promise.all(held.map((route) => route.continue()));
    await Promise.all(held.map(async (route) => (await route.request().response()).finished()));
    await page.waitForTimeout(100);
    expect(await stat(page, 'Code left')).toBe('30 bytes');
  });

  test('a table shows changes, rules and blame, and its names and labels stay text', async () => {
    const page = await visit({ table }, { viewport: NARROW, statuses: [400] });
    expect(await page.locator('thead th').allTextContents()).toEqual(['Row', 'size', MARKUP, '__proto__']);
    expect(await page.locator('tbody tr').count()).toBe(8);
    expect(await page.locator('tbody').textContent()).toContain(LABELS[1]);
    expect(await page.locator('main img, main script').count()).toBe(0);
    expect(await overflow(page)).toBe(0);

    await page
      .getByLabel('Rows as CSV')
      .fill(`__proto__;size;${MARKUP};note\n1,5;4;=SUM(A1);a\n\n1;900;=SUM(A1);b\n`);
    await page.getByText('was 900').waitFor();
    expect(await stat(page, 'Cells changed')).toBe(`${await page.locator('mark').count()} of 6`);
    expect(await page.locator('tbody tr').first().locator('mark').count()).toBe(0);
    expect(await page.locator('.conditions').textContent()).toContain('size is 4');
    expect(await page.locator('.unusual > li').first().textContent()).toMatch(/^Row 2.*size is 900, where/);
    expect(await page.locator('.notice').allTextContents()).toEqual([expect.stringContaining('note')]);
    await press(page, 'Row 2');
    await page.getByText('The rule of row 2').waitFor();
    expect(`${await download(page, 'Download rows')}`).toContain(`${HEADER}\n4,'=SUM(A1),1.5\n`);
    expect(`${await download(page, 'Download scores')}`).toMatch(/^score,percentile,/);

    await choose(page, 'bad.csv', `${HEADER}\nbig,=SUM(A1),1\n`);
    expect(await page.getByRole('alert').textContent()).toMatch(/"size".*"big"/s);
    expect(await page.locator('table').isVisible()).toBe(false);
  });

  test('of a large paste only a part is laid out, but all is downloaded', async () => {
    const page = await visit({ table });
    await paste(page, `${HEADER}\n${'4,=SUM(A1),1.5\n'.repeat(12_000)}`);
    await settled(page);
    await press(page, 'Next');
    await page.getByText('Rows 11 to 20 of 10,000').waitFor();
    expect(await stat(page, 'Cells changed')).toBe('0 of 30');
    expect((await page.getByLabel('Rows as CSV').inputValue()).length).toBeLessThanOrEqual(20_000);
    expect(`${await download(page, 'Download codes')}`.trim().split('\n')).toHaveLength(12_000);
  });

  test('the chooser opens colour floats, a plain matrix, and an imported forest that cannot score', async () => {
    const pixels = randomMatrix(Float32Array, 100, 6 * 9 * 3, (random) => random());
    const colour = await train({ ...pixels, shape: [100, 6, 9, 3] }, { trees: 20 });
    const numbers = await train(
      randomMatrix(Float64Array, 100, 4, (random) => random()),
      { trees: 20 },
    );
    writeFileSync(
      at('stump.txt'),
      'tree\nversion=v4\nmax_feature_idx=0\nfeature_names=age\nfeature_infos=none\n\nTree=0\nnum_leaves=2\nnum_cat=0\n' +
        'split_feature=0\nthreshold=0.5\ndecision_type=8\nleft_child=-1\nright_child=-2\n\nend of trees\n',
    );
    const page = await visit({ colour, 'a #b?': numbers, stump: await importForest(at('stump.txt'), quiet) });
    expect(await page.getByLabel('Reconstruction').evaluate(({ width, height }) => [width, height])).toEqual([
      9, 6,
    ]);
    expect(Number(await stat(page, 'Mean squared error'))).toBeLessThan(1);
    expect(await page.getByLabel('refined').count()).toBe(0);

    await page.getByLabel('Model').selectOption('a #b?');
    await settled(page);
    expect(await stat(page, 'Cells changed')).toMatch(/ of 32$/);

    await page.getByLabel('Model').selectOption('stump');
    await settled(page);
    expect(await page.locator('.conditions').textContent()).toContain('age');
    expect(await page.getByLabel('Most unusual rows').textContent()).toContain('cannot score');
  });

  test('a token is asked for until it is right, and is stored nowhere', async () => {
    const page = await visit({ table }, { token: 'open-sesame', statuses: [401] });
    const enter = async (token) => {
      await page.getByLabel('Token', { exact: true }).fill(token);
      await page.keyboard.press('Enter');
    };
    await enter('wrong');
    expect(await page.getByRole('alert').textContent()).toBe('That is not its token.');
    await enter('open-sesame');
    await settled(page);
    expect(await page.locator('tbody tr').count()).toBe(8);
    const traces = await page.evaluate(() => [
      localStorage.length,
      sessionStorage.length,
      document.cookie,
      location.search,
    ]);
    expect(traces).toEqual([0, 0, '', '']);
  });
});
