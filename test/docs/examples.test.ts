/** The manual's examples run, and its links lead somewhere. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/helpers.js';
import { adult, customers, labelled, mnist, photos } from './files.js';
import { savedBy, testExamples } from './runner.js';

const booster = savedBy('docs/importing.md');

const PAGES = {
  'README.md': [mnist, customers, booster],
  'docs/importing.md': [customers, adult],
  'docs/method.md': [],
  'docs/command.md': [customers, photos],
  'docs/library.md': [customers],
  'docs/data-files.md': [],
  'docs/errors.md': [],
  'docs/features.md': [labelled],
};

testExamples(PAGES);

const headingOf = (anchor) => new RegExp(`^#+ ${anchor.replaceAll('-', '[ -]')}$`, 'im');

test.for(Object.keys(PAGES))('%s links to pages and headings that exist', (page) => {
  const links = readFileSync(join(ROOT, page), 'utf8').matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g);
  for (const [link, file, anchor] of links) {
    const target = file ? join(ROOT, page, '..', file) : join(ROOT, page);
    expect(existsSync(target), link).toBe(true);
    if (anchor) expect(readFileSync(target, 'utf8'), link).toMatch(headingOf(anchor));
  }
});
