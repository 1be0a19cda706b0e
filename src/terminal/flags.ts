/** Flags that both the command and the benchmarks take. */
import { InvalidArgumentError, Option } from 'commander';
import { grouped } from '../wording.js';

export const wholeNumber =
  (least: number, most: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number from ${grouped(least)} to ${grouped(most)}.`);
  };

export const inputFormatOption = (): Option =>
  new Option('--input-format <format>', 'such as csv, jsonl or npy.gz (default: by the extension)');

export const numberFrom =
  (least: number, most: number) =>
  (text: string): number => {
    if (text.trim() !== '' && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Expected a number from ${least} to ${most}.`);
  };

export const repeated = (value: string, before: string[] = []): string[] => [...before, value];
