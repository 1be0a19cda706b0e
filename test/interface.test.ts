/** What users rely on. After a change that is meant, `npx vitest run test/interface.test.ts -u` records it. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { buildProgram } from '#src/cli/program.js';
import { ERRORS } from '#src/errors.js';
import * as library from '#src/index.js';
import { describeTypes } from './interface/types.js';
import { ROOT } from './support/helpers.js';
import { serviceOf } from './support/service.js';

const block = (title, lines) => [title, ...lines].join('\n  ');
const expectRecorded = (name, blocks) =>
  expect(`${blocks.join('\n\n')}\n`).toMatchFileSnapshot(`interface/${name}.txt`);

test('the library', async () => {
  const { exports, bin, engines } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  await expectRecorded('library', [
    block('package', [
      `entries: ${Object.keys(exports).join(' ')}`,
      `commands: ${Object.keys(bin).join(' ')}`,
      `node: ${engines.node}`,
    ]),
    block('at run time', Object.keys(library).sort()),
    ...describeTypes(),
  ]);
});

test('the command', async () => {
  const describe = (head, { mandatory, argChoices, defaultValue, envVar, description }) =>
    [
      head,
      mandatory && 'required',
      argChoices && `one of ${argChoices.join('|')}`,
      defaultValue !== undefined && `default ${JSON.stringify(defaultValue)}`,
      /(?<=\()default: [^)]*/.exec(description)?.[0],
      envVar && `or ${envVar}`,
    ]
      .filter(Boolean)
      .join('; ');
  const program = buildProgram();
  const commands = [program, ...program.commands].map((command) =>
    block(
      `${[command.name(), ...command.aliases()].join('|')} ${command.usage()}`,
      command.options.map((option) => describe(option.flags, option)).sort(),
    ),
  );
  await expectRecorded('command', commands.sort());
});

test('environment variables', async () => {
  const names = readdirSync(join(ROOT, 'src'), { recursive: true })
    .filter((path) => path.endsWith('.ts'))
    .flatMap((path) => readFileSync(join(ROOT, 'src', path), 'utf8').match(/(?<=\.env(\.|\('))\w+/g) ?? []);
  await expectRecorded('environment', [[...new Set(names)].sort().join('\n')]);
});

/** A JSON schema on one line, without its prose. */
function shapeOf(schema) {
  const { type = 'any', properties, items, anyOf, description: _, ...limits } = schema;
  if (anyOf) return `(${anyOf.map(shapeOf).join(' | ')})`;
  if (items) return `${shapeOf(items)}[]`;
  if (properties) return `{ ${fieldsOf(schema).join(', ')} }`;
  return Object.keys(limits).length > 0 ? `${type} ${JSON.stringify(limits)}` : type;
}

const fieldsOf = ({ properties, required = [] }) =>
  Object.entries(properties).map(
    ([name, schema]) => `${name}${required.includes(name) ? '' : '?'}: ${shapeOf(schema)}`,
  );

const contentLines = (label, { content = {} } = {}) =>
  Object.entries(content).flatMap(([type, { schema }]) => [
    `${label} ${type}`,
    ...(schema.properties ? fieldsOf(schema).map((field) => `  ${field}`) : []),
  ]);

test('HTTP', async () => {
  const service = serviceOf({});
  const { paths } = (await service.app.inject('/openapi.json')).json();
  const page = await service.app.inject('/');
  await service.stop();
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { security, parameters = [], requestBody, responses }]) =>
      block(`${method.toUpperCase()} ${path}${security?.length === 0 ? ' (needs no token)' : ''}`, [
        ...parameters.map((parameter) => `${parameter.in} ${parameter.name}: ${shapeOf(parameter.schema)}`),
        ...contentLines('body', requestBody),
        ...Object.entries(responses).flatMap(([status, reply]) => contentLines(`reply ${status}`, reply)),
      ]),
    ),
  );
  const statuses = Object.entries(ERRORS).map(([code, status]) => `${code} ${status}`);
  await expectRecorded('http', [
    block('GET /', [`reply ${page.statusCode} ${page.headers['content-type']}`]),
    ...routes.sort(),
    block('errors', statuses.sort()),
  ]);
});
