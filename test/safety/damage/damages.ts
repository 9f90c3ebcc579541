// What people do to files by accident. Each takes a file's name and text, and gives the files that change.
const KEY = /(?<=^[ -]*"?)[A-Za-z]+(?="?:)/gm;

const spliced = (text, { 0: found, index }, replacement) =>
  text.slice(0, index) + replacement + text.slice(index + found.length);
const isTable = (file) => file.endsWith('.csv');

function misspelt(word, random) {
  const at = random.between(0, word.length - 2);
  const [before, a, b, after] = [word.slice(0, at), word[at], word[at + 1], word.slice(at + 2)];
  return before + random.pick([b, a + a + b, b + a]) + after;
}

function withJsonKeyMoved(text, random) {
  const top = JSON.parse(text);
  const objectsIn = (value) => (typeof value === 'object' ? [value, ...Object.values(value).flatMap(objectsIn)] : []);
  const objects = objectsIn(top).filter((each) => !Array.isArray(each));
  const from = random.pick(objects);
  const key = random.pick(Object.keys(from));
  const to = random.pick(objects.filter((each) => each !== from && !objectsIn(from[key]).includes(each))) ?? from;
  const value = from[key];
  delete from[key];
  to[key] = value;
  return JSON.stringify(top, null, 2);
}

export const DAMAGES = {
  'a key misspelt'(file, text, random) {
    const keys = isTable(file) ? text.split('\n')[0].matchAll(/\w+/g) : text.matchAll(KEY);
    const key = random.pick([...keys]);
    return { [file]: spliced(text, key, misspelt(key[0], random)) };
  },
  'a key moved'(file, text, random) {
    if (file.endsWith('.json')) return { [file]: withJsonKeyMoved(text, random) };
    const line = random.pick([...text.matchAll(/^.+$/gm)]);
    if (isTable(file)) return { [file]: `${spliced(text, line, '')}${line[0]}\n` };
    return {
      [file]: spliced(text, line, random.pick([`  ${line[0]}`, line[0].replace(/^ {2}/, ''), line[0].trimStart()])),
    };
  },
  'a file cut'(file, text, random) {
    const cut = text.slice(0, random.between(0, text.length - 1));
    return { [file]: random.chance(0.5) ? cut : cut.slice(0, cut.lastIndexOf('\n') + 1) };
  },
  'a file renamed'(file, text, random) {
    const stem = file.replace(/\.\w+$/, '');
    const name = random.pick([
      stem,
      `${file}.bak`,
      `${file}.txt`,
      `${file}~`,
      `${file}.orig`,
      file.slice(0, -1),
      file.replace('s/', '/'),
    ]);
    return name === file ? {} : { [file]: null, [name]: text };
  },
  'a value blanked'(file, text, random) {
    const pattern = isTable(file)
      ? /"[^"]*"|[^,\n]+/g
      : file.endsWith('.json')
        ? /(?<=: )"[^"]*"/g
        : /(?<=(: |- ))\S[^:\n]*$/gm;
    return {
      [file]: spliced(
        text,
        random.pick([...text.matchAll(pattern)]),
        file.endsWith('.json') ? random.pick(['null', '""']) : '',
      ),
    };
  },
  'a quote lost'(file, text, random) {
    const quote = random.pick([...text.matchAll(/"/g)]);
    return quote ? { [file]: spliced(text, quote, '') } : {};
  },
};
