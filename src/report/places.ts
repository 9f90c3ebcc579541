import { groupBy, memoize } from '../model/collections.js';
import { nameOf, scopeLevel, scopeOf } from '../model/ids.js';
import { scopeLabel } from '../model/names.js';
import { type ScopeNode, ScopeTree } from '../model/scope-tree.js';
import { counted, listed } from './wording.js';

const ROOM_FOR_A_NAME = 40;
const ROOM_FOR_A_LINE = 150;

/** Names scopes as people do (`landing-zones`, `Payments`, `Payments/legacy/kv1`), and built-ins by their titles. */
export class Places {
  readonly tree: ScopeTree;

  readonly #displayNames: ReadonlyMap<string, string>;
  readonly #sharedNames: ReadonlySet<string>;
  readonly #titles: ReadonlyMap<string, string>;
  readonly #names = new Map<string, string>();

  constructor(
    scopes: readonly ScopeNode[] = [],
    builtInTitles: Readonly<Record<string, string>> = {},
    displayNames: Readonly<Record<string, string>> = {},
  ) {
    this.#displayNames = new Map(Object.entries(displayNames));
    this.#sharedNames = new Set(
      [...groupBy(this.#displayNames.values(), (title) => title.toLowerCase())].flatMap(([title, all]) =>
        all.length > 1 ? title : [],
      ),
    );
    this.#titles = new Map(Object.entries(builtInTitles));
    this.tree = new ScopeTree(scopes);
  }

  name(scope: string): string {
    return memoize(this.#names, scope, () => scopeLabel(scope, this.tree));
  }

  /** "landing-zones (240 subscriptions)", or the name of anything narrower. */
  reach(scope: string, subscriptions?: number): string {
    if (scopeLevel(scope) !== 'managementGroup') return this.name(scope);
    return `${this.name(scope)} (${counted(subscriptions ?? this.tree.subscriptionsAt(scope).length, 'subscription')})`;
  }

  /** Every one of the policies, in lines that each begin with `lead`. */
  policyLines(names: readonly string[], lead = ''): string[] {
    const labels = [...new Set(names)].map((name) => this.policy(name));
    const lines: string[][] = [];
    let length = 0;
    for (const label of labels) {
      const last = lines.at(-1);
      length += ', '.length + label.length;
      if (last && length <= ROOM_FOR_A_LINE) last.push(label);
      else {
        lines.push([label]);
        length = label.length;
      }
    }
    return lines.map((line) => lead + (lines.length > 1 ? line.join(', ') : listed(line)));
  }

  /** "diagnostics at landing-zones", given an object's ID. */
  object(id: string): string {
    return `${nameOf(id)} at ${this.name(scopeOf(id))}`;
  }

  /** Whether any object has a generated name, and so `titled` can change a sentence. */
  get hasTitledNames(): boolean {
    return this.#displayNames.size > 0;
  }

  /** A sentence with each generated name, other than within an ID, as its object's display name. */
  titled(text: string): string {
    if (!this.hasTitledNames) return text;
    return text.replace(/(?<![\w/-])"?([0-9a-f-]{20,})"?(?![\w/-])/gi, (written, name: string) => {
      const title = this.#displayNames.get(name.toLowerCase());
      if (title === undefined) return written;
      return this.#sharedNames.has(title.toLowerCase()) ? `"${title}" (${name})` : `"${title}"`;
    });
  }

  /** The display name of the built-in with this GUID, if it is known. */
  title(name: string): string | undefined {
    return this.#titles.get(name.toLowerCase());
  }

  /** A policy within a sentence, where a display name needs quotes to show where it ends. */
  policy(name: string): string {
    const label = this.title(name) ?? name;
    return label.includes(' ') ? `"${label}"` : label;
  }

  /** Up to `most` policies, or fewer where their display names are long, and a count of the rest. */
  policies(names: readonly string[], most: number): string {
    const labels = [...new Set(names)].map((name) => this.policy(name));
    let length = 0;
    const fitting = labels.filter((label) => {
      length += label.length;
      return length <= most * ROOM_FOR_A_NAME;
    });
    return listed(labels, Math.max(1, Math.min(most, fitting.length)));
  }
}
