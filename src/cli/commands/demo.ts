import { rmSync } from 'node:fs';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Command } from 'commander';
import { drawShapes } from '../../data/rows/drawings.js';
import { sliceRows, toNested } from '../../data/rows/matrix.js';
import { train } from '../../forest/forest.js';
import { print } from '../../terminal/output.js';
import { grouped } from '../../wording.js';
import { addListenOptions, announce, type ListenFlags, listen } from '../listen.js';
import { asArgument } from '../messages.js';
import { type CommonFlags, workOptions } from '../options.js';

const TRAINING_IMAGES = 5000;

async function run(flags: CommonFlags & ListenFlags): Promise<void> {
  const work = workOptions(flags);
  const forest = await train(drawShapes(TRAINING_IMAGES, 0), { ...work, refine: true });
  const unseen = drawShapes(500, 1);
  const { mse, codeBytes } = await forest.evaluate(unseen, work);
  print(
    `Trained ${forest.info.trees} trees on ${grouped(TRAINING_IMAGES)} drawings of 28 × 28 pixels. New drawings come ` +
      `back from ${grouped(codeBytes)} bytes\nwith a mean squared error of ${mse?.toFixed(1)}, on a scale of 0 to 255.`,
  );

  const folder = await mkdtemp(join(tmpdir(), 'eforest-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  const sample = join(folder, 'drawing.json');
  await writeFile(sample, JSON.stringify({ rows: toNested(sliceRows(unseen, 0, 1)) }));

  const { url } = await listen(new Map([['shapes', forest]]), flags, work);
  announce(['shapes'], url);
  const post = (route: string, body: string): string =>
    `curl -s ${asArgument(`${url}/v1/models/shapes/${route}`)} -H 'Content-Type: application/json' -d @${body}`;
  print(
    `\nOpen that address in a browser. Or encode a drawing, and decode its code:\n\n  ${post('encode', asArgument(sample))} |\n  ${post('decode', '-')}\n`,
  );
}

export function addDemo(program: Command): void {
  addListenOptions(
    program.command('demo').description('train on built-in drawings, and serve the model').action(run),
    'warn',
  );
}
