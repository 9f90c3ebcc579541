// Changes one value in the text of a JSON or YAML file, and leaves every other character as it is.
import { applyEdits, createScanner, getNodeValue, modify, parseTree } from 'jsonc-parser';
import {
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  type Node,
  type Pair,
  parseAllDocuments,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import { type Json, nestedUnder } from '../model/json.js';
import type { Path } from '../project/documents/located.js';
import { toInlineYaml, toYaml } from './yaml.js';

/** One object of a file that may hold several. */
export interface WrittenEntry {
  readonly value: Json;
  /** The file's text with the value set or, if that is undefined, removed. Undefined if that would lose a comment. */
  with(path: Path, value: Json | undefined): string | undefined;
}

type Splice = readonly [start: number, end: number, text: string];
type MapPair = Pair<Node, Node>;

/** The entry that begins last at or before an offset. */
export function entryAt(text: string, isJson: boolean, offset: number): WrittenEntry | undefined {
  const entry = (isJson ? jsonEntryAt : yamlEntryAt)(text, offset);
  const commentsIn = isJson ? jsonComments : yamlComments;
  const keeping = (edited: string | undefined): string | undefined =>
    edited !== undefined && commentsIn(edited) === commentsIn(text) ? edited : undefined;
  return entry && { value: entry.value, with: (path, value) => keeping(entry.with(path, value)) };
}

function jsonEntryAt(text: string, offset: number): WrittenEntry | undefined {
  const top = parseTree(text, [], { allowTrailingComma: true });
  const index = top?.type === 'array' ? top.children?.findLastIndex((each) => each.offset <= offset) : undefined;
  const node = index === undefined ? top : top?.children?.[index];
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0];
  const formattingOptions = indent && {
    insertSpaces: indent[0] === ' ',
    tabSize: indent.length / (index === undefined ? 1 : 2),
    eol: lineEndOf(text),
  };
  const edited = (path: Path, value: Json | undefined): string | undefined => {
    const whole = [...(index === undefined ? [] : [index]), ...path];
    try {
      const bare = modify(text, whole, value, {});
      // Formatting rewrites the lines that it touches, which one word in place of another does not need.
      const isWord = typeof value !== 'object' && bare[0]?.content === JSON.stringify(value);
      return applyEdits(text, isWord || !formattingOptions ? bare : modify(text, whole, value, { formattingOptions }));
    } catch {
      // The path leads through something that is neither an object nor a list.
      return undefined;
    }
  };
  return node && { value: getNodeValue(node), with: edited };
}

function yamlEntryAt(text: string, offset: number): WrittenEntry | undefined {
  const entries = parseAllDocuments(text, { merge: true }).flatMap((document) =>
    (isSeq(document.contents) ? document.contents.items : [document.contents])
      .filter(isMap)
      .map((node) => ({ document, node: node as Node })),
  );
  const { document, node } = entries.findLast((each) => startOf(each.node) <= offset) ?? entries[0] ?? {};
  if (document === undefined || node === undefined) return undefined;
  return {
    value: node.toJS(document, { maxAliasCount: -1 }),
    with(path, value) {
      const splice = spliceFor(text, node, path, value);
      return splice && text.slice(0, splice[0]) + splice[2].replaceAll('\n', lineEndOf(text)) + text.slice(splice[1]);
    },
  };
}

function spliceFor(text: string, node: Node, [step, ...rest]: Path, value: Json | undefined): Splice | undefined {
  if (step === undefined) return value === undefined ? undefined : replacement(text, node, value);
  if (isSeq(node)) {
    const item = node.items[Number(step)];
    if (rest.length > 0 || (item !== undefined && value !== undefined))
      return isNode(item) ? spliceFor(text, item, rest, value) : undefined;
    if (value === undefined) return item === undefined ? undefined : itemRemoval(text, node, Number(step));
    return step === node.items.length ? insertion(text, node, [value]) : undefined;
  }
  if (!isMap(node)) return undefined;
  const pairs = node.items as MapPair[];
  const at = pairs.findIndex(
    ({ key }) => isScalar(key) && String(key.value).toLowerCase() === String(step).toLowerCase(),
  );
  const pair = pairs[at];
  if (pair === undefined)
    return value === undefined ? undefined : insertion(text, node, nestedUnder([step, ...rest], value));
  if (rest.length === 0 && value === undefined) return removal(text, node, at);
  return pair.value ? spliceFor(text, pair.value, rest, value) : undefined;
}

function replacement(text: string, node: Node, value: Json): Splice {
  const [start, end] = [startOf(node), endOf(text, node)];
  const isBlock = (isMap(node) || isSeq(node)) && !node.flow;
  const block = isBlock ? toYaml(value).trimEnd() : '';
  if (block.includes('\n')) return [start, end, block.replaceAll('\n', `\n${indentAt(text, start)}`)];
  // A list may stand in the column of its key, where nothing else may.
  const space = isBlock && isSeq(node) ? '  ' : start === end && text[start - 1] === ':' ? ' ' : '';
  return [start, end, space + toInlineYaml(value)];
}

/** `addition` is a map of one member, or a list of one item. */
function insertion(text: string, collection: YAMLMap | YAMLSeq, addition: Json): Splice {
  const last = collection.items.at(-1) as MapPair | Node | undefined;
  if (last === undefined) return [startOf(collection), endOf(text, collection), toInlineYaml(addition)];
  const end = endOf(text, isNode(last) ? last : (last.value ?? last.key));
  if (collection.flow) return [end, end, `, ${toInlineYaml(addition).slice(1, -1).trim()}`];
  const indent = indentAt(text, startOf(collection));
  // Comments that are indented further belong to the last value.
  const rest = new RegExp(`^.*((\\r?\\n[ \\t]*)*\\r?\\n${indent} +#.*)*`).exec(text.slice(end))?.[0] ?? '';
  const block = toYaml(addition).trimEnd();
  const lines = isSeq(collection) && block.startsWith('[') ? `- ${block.slice(1, -1)}` : block;
  return [end + rest.length, end + rest.length, `\n${lines}`.replaceAll('\n', `\n${indent}`)];
}

function itemRemoval(text: string, list: YAMLSeq, at: number): Splice {
  const [before, item, after] = [at - 1, at, at + 1].map((index) => list.items[index]) as [
    Node | undefined,
    Node,
    Node?,
  ];
  if (!before) return after ? [startOf(item), startOf(after), ''] : replacement(text, list, []);
  if (list.flow) return [endOf(text, before), endOf(text, item), ''];
  return [lineEndAfter(text, endOf(text, before)), endOf(text, item), ''];
}

function removal(text: string, map: YAMLMap, at: number): Splice {
  const [before, pair, after] = [at - 1, at, at + 1].map((index) => map.items[index]) as [MapPair?, MapPair?, MapPair?];
  const { key, value } = pair as MapPair;
  const [start, end] = [startOf(key), endOf(text, value ?? key)];
  if (!before && !after) return [startOf(map), endOf(text, map), '{}'];
  const lineStart = start - indentAt(text, start).length;
  const hasOwnLines = !map.flow && text.slice(lineStart, start).trim() === '';
  const rest = /^[ \t]*(\r?\n|$)/.exec(text.slice(end))?.[0];
  if (hasOwnLines)
    return rest === undefined
      ? [start, end + (/^[ \t]*/.exec(text.slice(end))?.[0].length ?? 0), '']
      : [lineStart, end + rest.length, ''];
  return after ? [start, startOf(after.key), ''] : [endOf(text, (before as MapPair).value ?? key), end, ''];
}

function startOf({ range }: Node): number {
  return range?.[0] ?? 0;
}

/** The range of a block takes in the comments and line ends after its last value. */
function endOf(text: string, node: Node): number {
  const last = (isMap(node) || isSeq(node)) && !node.flow ? node.items.at(-1) : undefined;
  if (last) return endOf(text, isNode(last) ? last : ((last as MapPair).value ?? (last as MapPair).key));
  return startOf(node) + text.slice(startOf(node), node.range?.[1]).trimEnd().length;
}

function indentAt(text: string, offset: number): string {
  return ' '.repeat(offset - text.slice(0, offset).lastIndexOf('\n') - 1);
}

function lineEndAfter(text: string, offset: number): number {
  return offset + text.slice(offset).search(/\r?\n|$/);
}

function lineEndOf(text: string): string {
  return text.includes('\r\n') ? '\r\n' : '\n';
}

function yamlComments(text: string): string {
  return [...new Lexer().lex(text)]
    .filter((token) => token.startsWith('#'))
    .map((token) => token.trim())
    .join('\n');
}

function jsonComments(text: string): string {
  const [scanner, comments] = [createScanner(text), [] as string[]];
  while (scanner.getPosition() < text.length) {
    scanner.scan();
    if (text[scanner.getTokenOffset()] === '/')
      comments.push(text.substr(scanner.getTokenOffset(), scanner.getTokenLength()));
  }
  return comments.join('\n');
}
