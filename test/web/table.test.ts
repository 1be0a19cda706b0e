import { expect, test } from 'vitest';
import { train } from '#src/index.js';
import { quiet } from '../support/helpers.js';
import { choose, download, paste, pasteOver, press } from './actions.js';
import { inBrowsers, PHONE, visit } from './browser.js';
import { BIRDS, copied, trainBirds } from './models.js';
import { eventually, isInView, overflow, settled, stat } from './sights.js';

const MARKUP = '<img src=x onerror=alert(1)>';
const LABELS = ['=SUM(A1)', '</td><script>alert("a, b")</script>'];
const HEADER = `size,${MARKUP},__proto__`;
const records = Array.from({ length: 200 }, (_, i) => ({
  size: i % 10,
  [MARKUP]: LABELS[i % 2],
  ['__proto__']: (i % 7) / 2,
}));
const table = await train(records, { trees: 100, ...quiet });
const birds = await trainBirds();

const REFUSALS = { expected: /status of 400/ };
const ORDINARY = [
  { ring: 'A', species: 'Adelie', bill_length_mm: 39, flipper_length_mm: 190, body_mass_g: 3700 },
  { ring: 'B', species: 'Gentoo', bill_length_mm: 48, flipper_length_mm: 217, body_mass_g: 5100 },
  { ring: 'C', species: 'Adelie', bill_length_mm: 39.5, flipper_length_mm: 191, body_mass_g: 3750 },
];

const boxText = (page) => page.getByLabel('Rows as CSV').inputValue();
const yourRows = (page) => page.getByLabel('Your rows').innerText();
const columnOf = (page, place) => page.locator(`tbody tr > :nth-child(${place})`).allTextContents();

async function settle(page, control) {
  await press(page, control);
  await page.getByRole('alert').waitFor({ state: 'detached' });
  await settled(page);
}

function main() {
  test('pasted rows take the place of the untouched sample, and later ones add to them', async () => {
    const { page } = await visit({ birds });
    expect(await yourRows(page)).toContain('made up');
    await paste(page, copied(ORDINARY));
    expect(await boxText(page)).toBe(copied(ORDINARY));
    expect(await yourRows(page)).not.toContain('made up');
    await paste(page, 'D\tGentoo\t48\t217\t5000\n', ['Control+End']);
    await eventually(() => columnOf(page, 2)).toEqual(['A', 'B', 'C', 'D']);

    await press(page, 'Another sample');
    await page.getByText('made up').waitFor();
    await page.getByLabel('Rows as CSV').fill(copied(ORDINARY));
    await eventually(() => yourRows(page)).not.toContain('made up');
  });

  test('a stray word gets its cause and controls, also where the text is too long to edit', async () => {
    const { page } = await visit({ birds }, { viewport: PHONE, ...REFUSALS });
    await paste(page, `${copied(ORDINARY)}thanks\n`);
    const alert = page.getByRole('alert');
    expect(await alert.textContent()).toBe(
      'Line 5: expected 5 cells as in the header, but got 1.thanksRemove line 5',
    );
    expect(await isInView(alert)).toBe(true);
    await settle(page, 'Remove line 5');
    expect(await boxText(page)).toBe(copied(ORDINARY));

    const many = Array(5000)
      .fill(ORDINARY[0])
      .with(4400, { ...ORDINARY[0], body_mass_g: 'heavy' });
    await pasteOver(page, copied(many));
    expect(await page.getByLabel('Rows as CSV').isEditable()).toBe(false);
    expect(await alert.textContent()).toMatch(/^Line 4,402, column "body_mass_g".* got "heavy"\.A\t[^-]*$/);
    await settle(page, 'Read bad cells as empty');
    expect(await yourRows(page)).toContain('read 1 bad cell as missing');
    expect(`${await download(page, 'Download scores')}`.trim().split('\n')).toHaveLength(5001);
    await press(page, 'Read bad cells as empty ×');
    await alert.waitFor();
  });

  test('every unusual row is marked with its identifier and sorts first, and ordinary ones are not', async () => {
    const { page } = await visit({ birds });
    await paste(page, copied(ORDINARY));
    expect(await page.locator('.badge, .findings li').count()).toBe(0);
    expect(await page.getByLabel('Unusual rows').textContent()).toContain('None');

    const heavy = [1, 2, 3, 4, 5].map((i) => ({ ...ORDINARY[i % 3], ring: `H${i}`, body_mass_g: 9000 }));
    const rings = heavy.map(({ ring }) => ring);
    await pasteOver(page, copied([...ORDINARY, ...ORDINARY, ...ORDINARY, ...heavy]));
    const listed = await page.getByLabel('Unusual rows').locator('.findings > li').allTextContents();
    expect(listed.map((text) => /ring (H\d).*body_mass_g is 9000/.exec(text)[1]).sort()).toEqual(rings);
    await press(page, 'Score');
    await settled(page);
    expect((await columnOf(page, 2)).slice(0, 5).sort()).toEqual(rings);
    const scores = await columnOf(page, 3);
    expect(scores.map((text) => text.includes('unusual'))).toEqual(scores.map((_, place) => place < 5));
    const numbers = scores.map((text) => Number(text.replace('unusual', '')));
    expect(numbers).toEqual(numbers.toSorted((a, b) => b - a));
    await press(page, 'Next');
    await page.getByText('11 to 14 of 14, by score').waitFor();
    await page.reload();
    await page.getByText('1 to 10 of 14, by score').waitFor();
  });

  test('an emptied cell is filled in, on the page and in a download', async () => {
    const { page } = await visit({ birds });
    const rows = ORDINARY.with(1, { ...ORDINARY[1], body_mass_g: null });
    await paste(page, copied(ORDINARY));
    expect(await page.getByLabel('Filled in').isVisible()).toBe(false);
    await pasteOver(page, copied(rows));
    const mass = (await birds.fill(rows, quiet)).records()[1].body_mass_g;
    expect(Math.abs(mass - 5100)).toBeLessThan(400);
    expect(await page.getByLabel('Filled in').locator('.findings > li').allTextContents()).toEqual([
      `Row 2ring Bbody_mass_g: ${mass}`,
    ]);
    expect(await page.locator('tbody .guess').allTextContents()).toEqual([`${mass} filled in`]);
    expect(`${await download(page, 'Download filled rows')}`).toContain(`B,Gentoo,48,217,${mass}\n`);
  });
}

function rest() {
  test('a hole gets one answer, and the whole table is saved and copied with it', async () => {
    const { page } = await visit({ birds }, { permissions: ['clipboard-read', 'clipboard-write'] });
    const header = 'body mass g,note,Species,bill_length_mm,flipper_length_mm\n';
    await paste(page, `${header}5100,"a, b",,48,217\n`);
    expect(await page.locator('tbody .guess').allTextContents()).toEqual(['Gentoo filled in']);
    expect(await yourRows(page)).not.toContain('as missing');
    expect(await page.locator('.rule').textContent()).toContain('“Unseen” is any label');
    expect(`${await download(page, 'Download filled rows')}`).toBe(`${header}5100,"a, b",Gentoo,48,217\n`);
    await press(page, 'Copy filled rows');
    await eventually(() => page.evaluate(() => navigator.clipboard.readText())).toBe(
      `${header.replaceAll(',', '\t')}5100\t"a, b"\tGentoo\t48\t217\n`,
    );

    await choose(page, 'long.csv', `${header}${'3700,c,Adelie,39,190\n'.repeat(10_001)}5100,d,,48,217\n`);
    await page.getByText('fills any further down').waitFor();
    expect(`${await download(page, 'Download filled rows')}`.slice(-22)).toBe('\n5100,d,Gentoo,48,217\n');
  });

  test('the sample has few unusual rows, no score is -0.0, and Undo brings back what a sample replaced', async () => {
    const { page } = await visit({ birds });
    expect(await page.locator('.badge').count()).toBe(1);
    await page.route(/score/, async (route) => {
      const response = await route.fetch();
      const reply = await response.json();
      await route.fulfill({ response, json: { ...reply, scores: reply.scores.map(() => -0.04) } });
    });
    await page.getByLabel('Rows as CSV').fill(copied(ORDINARY));
    await eventually(() => columnOf(page, 3)).toEqual([' 0.0', ' 0.0', ' 0.0']);
    await page.unrouteAll({ behavior: 'wait' });
    await press(page, 'Another sample');
    await page.getByText('made up').waitFor();
    await press(page, 'Undo');
    expect(await boxText(page)).toBe(copied(ORDINARY));
  });

  test('a late sample leaves the box alone once the user has gone into it', async () => {
    const { page, server } = await visit({ birds }, REFUSALS);
    await paste(page, copied(ORDINARY));
    server.pause(/fill/);
    await press(page, 'Another sample');
    await page.getByLabel('Rows as CSV').selectText();
    const lastReply = page.waitForResponse(/score/);
    server.resume();
    await (await lastReply).finished();
    await page.keyboard.type('species', { delay: 20 });
    expect(await boxText(page)).toBe('species');
  });

  test('a failed download covers no button, and its message goes with the next', async () => {
    const { page } = await visit({ birds }, { expected: /status of 503/ });
    await page.route(/score/, (route) => route.fulfill({ status: 503 }), { times: 1 });
    await press(page, 'Download scores');
    expect(await page.getByRole('alert').textContent()).toContain('Nothing was saved');
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    const { y, height } = await page.getByText('Download scores').boundingBox();
    expect((await page.getByRole('alert').boundingBox()).y).toBeGreaterThan(y + height);
    await download(page, 'Download rows');
    expect(await page.getByRole('alert').count()).toBe(0);
  });

  test('a double click removes one row, with all its lines', async () => {
    const { page } = await visit({ birds }, REFUSALS);
    await paste(page, `${copied(ORDINARY)}"two\nlines"\tAdelie\nthanks\n`);
    const remove = page.getByRole('button', { name: 'Remove line 5' });
    await remove.click();
    await page.locator('code', { hasText: 'thanks' }).waitFor();
    await remove.dispatchEvent('click', { detail: 2 });
    await settled(page);
    expect(await boxText(page)).toBe(`${copied(ORDINARY)}thanks\n`);
  });

  test('a remedy is offered only where it helps', async () => {
    const { page } = await visit({ birds }, REFUSALS);
    const remedies = () => page.getByRole('alert').getByRole('button').allTextContents();
    await paste(page, copied(ORDINARY).replace('species', 'kind'));
    expect(await page.getByRole('alert').textContent()).toContain('lacks 1 column');
    expect(await remedies()).toEqual([]);
    await pasteOver(page, 'Adelie,39\nGentoo,48\n');
    expect(await page.getByRole('alert').textContent()).toContain('Line 1');
    expect(await remedies()).toEqual([]);
    await pasteOver(page, 'species,NA,NA,NA\nAdelie,39,190,3700\n');
    await settle(page, 'The first line is a row');
    expect(await page.locator('tbody tr').count()).toBe(2);
  });

  test('a message counts rows as the table does, and leaves a label as it is', async () => {
    const { page } = await visit({ birds });
    await paste(page, copied(ORDINARY.with(1, { ...ORDINARY[1], species: 'row 7. Give --me' })));
    expect(await page.locator('.notice').allTextContents()).toEqual([
      expect.stringMatching(/^Row 2, column "species": .* with "row 7\. Give --me"\. Training had/),
    ]);
    expect(await page.locator('tbody tr', { hasText: 'was row 7' }).locator('th').textContent()).toBe('2');
  });

  test('a header with spaces, in another order, marks no cell as changed', async () => {
    const { page } = await visit({ birds });
    const names = ['body_mass_g', 'flipper_length_mm', 'species', 'bill_length_mm'];
    await paste(page, copied(BIRDS.slice(0, 3), names).replaceAll('_', ' '));
    expect(await stat(page, 'Cells changed')).toBe('0 of 12');
  });

  test('what the server passed over or took for granted is told', async () => {
    const { page } = await visit({ birds }, REFUSALS);
    await paste(page, copied(BIRDS.slice(0, 3)).replace(/.*\n/, ''));
    expect(await yourRows(page)).toContain('no header, so their cells are taken in the order');
    await pasteOver(page, `Birds of 2024\n${copied(BIRDS.slice(0, 3))}`);
    expect(await page.locator('.notice').allTextContents()).toEqual(['Passed over 1 line above the table.']);
    await pasteOver(page, 'species,body_mass_g\nGentoo,5100\n');
    expect(await page.getByRole('alert').textContent()).toContain('lacks 2 columns: "bill_length_mm"');
  });

  test('a cell that the server reads as empty is shown with the guess that the download has', async () => {
    const { page } = await visit({ birds }, REFUSALS);
    await paste(page, copied(ORDINARY.with(1, { ...ORDINARY[1], body_mass_g: '3500 g' })));
    await settle(page, 'Read bad cells as empty');
    const [guess] = await page.locator('tbody .guess').allTextContents();
    const mass = /^(\d+) filled in$/.exec(guess)[1];
    expect(`${await download(page, 'Download filled rows')}`).toContain(`B,Gentoo,48,217,${mass}\n`);
  });

  test('a long paste may be cut inside a quoted cell', async () => {
    const { page } = await visit({ birds }, REFUSALS);
    await paste(page, copied(Array(4000).fill({ ...ORDINARY[0], ring: '"one\ntwo\nthree"' })));
    expect(await yourRows(page)).toContain('looks at the first 3,333 rows');
  });

  test('a file that is not UTF-8 is refused', async () => {
    const { page } = await visit({ birds });
    await choose(page, 'birds.csv', Buffer.from(copied([{ ...ORDINARY[0], species: 'Adélie' }]), 'latin1'));
    expect(await page.getByRole('alert').textContent()).toContain('Save it as CSV in UTF-8');
  });

  test('a column that the model lacks can name the rows, and a doubtful date can be settled', async () => {
    const days = Array.from({ length: 120 }, (_, i) => ({
      day: new Date(Date.UTC(2024, 0, i + 1)),
      sales: i,
    }));
    const { page } = await visit({ days: await train(days, { trees: 50, ...quiet }) }, REFUSALS);
    await paste(page, 'shop,day,sales\nNorth,02/03/2024,61\n');
    expect(await page.getByRole('alert').locator('span').textContent()).toMatch(
      /could be 2024-03-02 or 2024-02-03\.$/,
    );
    await settle(page, 'Dates start with the day');
    await press(page, '“shop” names the rows');
    await eventually(() => columnOf(page, 2)).toEqual(['North']);
    expect(await columnOf(page, 4)).toEqual([expect.stringMatching(/^2024-03-02/)]);
  });

  test('a table shows changes, rules and blame, and its names and labels stay text', async () => {
    const { page } = await visit({ table }, { viewport: PHONE, expected: /status of 400/ });
    expect(await page.locator('thead th').allTextContents()).toEqual([
      'Row',
      'Score',
      'size',
      MARKUP,
      '__proto__',
    ]);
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
    expect(await page.locator('.findings > li').first().textContent()).toMatch(/^Row 2.*size is 900, where/);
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
    const { page } = await visit({ table });
    await pasteOver(page, `${HEADER}\n${'4,=SUM(A1),1.5\n'.repeat(12_000)}`);
    await press(page, 'Next');
    await page.getByText('Rows 11 to 20 of 10,000').waitFor();
    expect(await stat(page, 'Cells changed')).toBe('0 of 30');
    expect((await page.getByLabel('Rows as CSV').inputValue()).length).toBeLessThanOrEqual(100_000);
    expect(`${await download(page, 'Download codes')}`.trim().split('\n')).toHaveLength(12_000);
  });
}

inBrowsers({ main, rest });
