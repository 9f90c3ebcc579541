import { didYouMean, nearest } from '../model/nearest.js';

const MAX_LISTED = 12;

/** A remedy for an unknown word: the nearest known one, else one that it contains, else the choices. */
export function suggest(word: string, known: Iterable<string>): string {
  const choices = [...known];
  const contained = choices.find((choice) => choice.length > 3 && word.toLowerCase().includes(choice.toLowerCase()));
  const listed = `${choices.slice(0, MAX_LISTED).join(', ')}${choices.length > MAX_LISTED ? ' and others' : ''}`;
  const otherwise = choices.length > 0 ? `Use one of: ${listed}.` : 'There are none to choose from.';
  return didYouMean(nearest(word, choices) ?? contained ?? word, choices, otherwise);
}
