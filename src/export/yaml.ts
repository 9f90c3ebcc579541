import { Document, isScalar, type Scalar, visit } from 'yaml';
import { isJsonArray, isJsonObject, type Json } from '../model/json.js';

/** What a GUID stands for, by the text that holds it. */
type Captions = ReadonlyMap<string, string>;

/** What an editor may hide or change, and what YAML takes only when it is escaped. */
const UNSEEN = /[\p{C}\p{Zl}\p{Zp}]/gu;
const MAX_INLINE_LIST = 70;

/** Text is quoted wherever YAML 1.1 or 1.2 would read it as something else. */
export function toYaml(value: Json, captions: Captions = new Map()): string {
  const document = new Document(value, { aliasDuplicateObjects: false, compat: 'yaml-1.1' });
  const captionOf = (node: unknown): string | undefined =>
    isScalar(node) ? captions.get(String(node.value)) : undefined;
  visit(document, {
    Scalar(place, node) {
      if (needsQuotes(node)) node.type = 'QUOTE_DOUBLE';
      const caption = place === 'key' ? undefined : captionOf(node);
      if (caption) node.comment = ` ${caption.replace(UNSEEN, ' ').trim()}`;
    },
    Seq(_, node) {
      const isPlain = node.items.every((item) => isScalar(item) && !captionOf(item));
      node.flow = isPlain && JSON.stringify(node).length <= MAX_INLINE_LIST;
    },
  });
  const text = document.toString({ lineWidth: 0, doubleQuotedAsJSON: true, flowCollectionPadding: false });
  return text.replace(UNSEEN, (character) => (character === '\n' ? character : escaped(character)));
}

/** On one line, and fit to stand inside brackets too. */
export function toInlineYaml(value: Json): string {
  if (isJsonArray(value)) return `[${value.map(toInlineYaml).join(', ')}]`;
  if (!isJsonObject(value)) {
    const plain = toYaml(value).trimEnd();
    return /^[\w/.*-]+( [\w/.*-]+)*$/.test(plain) ? plain : JSON.stringify(value).replace(UNSEEN, escaped);
  }
  const members = Object.entries(value).flatMap(([key, part]) =>
    part === undefined ? [] : `${toInlineYaml(key)}: ${toInlineYaml(part)}`,
  );
  return members.length > 0 ? `{ ${members.join(', ')} }` : '{}';
}

function needsQuotes({ value }: Scalar): boolean {
  return typeof value === 'string' && (value === '<<' || value.search(UNSEEN) >= 0 || /^\s|\s$/.test(value));
}

function escaped(character: string): string {
  return `\\U${character.codePointAt(0)?.toString(16).padStart(8, '0')}`;
}
