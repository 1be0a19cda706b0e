/** Errors and warnings in the command's words. */
import type { Command } from 'commander';
import { detailsOf, inWords, offering, type Problem, type Remedy, type Spelling } from '../problems.js';
import { say } from '../terminal/output.js';

/** Those of the command that is running. */
let flags = new Set<string | undefined>();

export function offerFlagsOf({ options }: Command): void {
  flags = new Set(options.map(({ long }) => long));
}

function flagOf({ option, value, output }: Remedy): string {
  if (option === 'types') return '--type';
  if (option === 'format' && !output) return '--input-format';
  const name = option.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
  return value === false ? `--no-${name}` : `--${name}`;
}

/** Text as it must be typed in a shell, so that advice can be pasted. */
export const asArgument = (text: string): string =>
  /^[\p{L}\d_.,=/:-]+$/u.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

const asFlag: Spelling = (remedy) => {
  const { value } = remedy;
  if (value === undefined || typeof value === 'boolean') return flagOf(remedy);
  const text = typeof value === 'object' ? Object.entries(value)[0]!.join('=') : String(value);
  return `${flagOf(remedy)} ${asArgument(text)}`;
};

const canApply = (remedy: Remedy): boolean => remedy.retrain || flags.has(flagOf(remedy));

export const messageFor = (problem: Problem): string => inWords(offering(problem, canApply), asFlag);

/** On standard error: in words, or as a line of JSON for a program that runs the command. */
export function tell(kind: 'eforest' | 'warning', problem: Problem & { code: string }): void {
  const [{ code, reason }, message] = [problem, messageFor(problem)];
  if (process.env.EFOREST_MESSAGES !== 'json') say(`${kind}: ${message}`);
  else say(JSON.stringify({ code, message, reason, ...detailsOf(offering(problem, canApply)) }));
}
