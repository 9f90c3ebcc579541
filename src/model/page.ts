// What an HTML page is given. Every phrase is worded already: its script only filters, counts and lays out.
// Numbers that stand for something are places in the list of that name.

export type PageData = PlanPage | ReportPage;

/** By the name of a filter: the values that it has. What has none is hidden by that filter. */
export type Facts = Readonly<Record<string, readonly string[] | undefined>>;

export interface PageScope {
  readonly id: string;
  /** As a sentence names it, and as the tree does. */
  readonly name: string;
  readonly label: string;
  readonly level: string;
  /** It comes earlier in the list. */
  readonly parent?: number;
}

export interface PageFilter {
  /** Its key in the address. */
  readonly name: string;
  readonly label: string;
  readonly options: readonly (readonly [value: string, label: string])[];
  /** Only links set it. */
  readonly unlisted?: true;
}

/** A mark has the tone of the same name in the stylesheet. */
export interface PageLine {
  readonly mark?: string;
  readonly tone?: string;
  readonly text: string;
}

export interface PageEntry extends PageLine {
  readonly aside?: string;
  readonly notes?: readonly string[];
  readonly lines?: readonly PageLine[];
  /** Its lines are hidden until it is opened. */
  readonly folded?: boolean;
  /** None means that it bears on every scope. */
  readonly scopes: readonly number[];
  readonly notScopes?: readonly number[];
  readonly facts: Facts;
  /** What it adds to a figure of the summary. */
  readonly counts?: readonly [figure: string, count: number];
}

/** One way in which a member bears on a resource. */
export interface Outcome {
  readonly member: number;
  readonly state: string;
  readonly reason?: string;
}

/** Tens of thousands of resources fare in a few hundred ways, so each way is listed once. */
export interface PageResources {
  readonly outcomes: readonly Outcome[];
  /** Each is a list of outcomes. */
  readonly profiles: readonly (readonly number[])[];
  /** In lower case. */
  readonly types: readonly string[];
  /** `path` is its ID after the subscription's. */
  readonly list: readonly (readonly [path: string, scope: number, type: number, profile: number])[];
}

interface CommonPage {
  readonly scopes: readonly PageScope[];
  readonly filters: readonly PageFilter[];
  /** By the `id` of the section that shows them. */
  readonly entries: Readonly<Record<string, readonly PageEntry[]>>;
  readonly resources: PageResources;
}

export interface PlanPage extends CommonPage {
  readonly kind: 'plan';
  readonly figures: readonly {
    readonly name: string;
    readonly label: string;
    readonly section: string;
    readonly tone: string;
  }[];
  /** Those that affect a resource. */
  readonly members: readonly { readonly title: string; readonly effect: string; readonly facts: Facts }[];
  /** The states of outcomes, the gravest first. */
  readonly impacts: readonly { readonly state: string; readonly phrase: string; readonly tone: string }[];
}

export interface ReportPage extends CommonPage {
  readonly kind: 'report';
  readonly assignments: readonly PageAssignment[];
  /** Assignments that apply the same share one. */
  readonly tables: readonly (readonly PagePolicy[])[];
  /** Those that have outcomes. */
  readonly members: readonly (readonly [assignment: number, row: number])[];
  /** By scope. Each holds beneath its scope too, until a lower one says otherwise. */
  readonly standings: readonly (readonly Standing[])[];
  readonly controls: readonly { readonly value: string; readonly title: string; readonly set: string }[];
  readonly exemptions: readonly AssignmentPart[];
  readonly roles: readonly AssignmentPart[];
}

export interface PageAssignment {
  readonly id: string;
  readonly title: string;
  /** Its name and scope. */
  readonly place: string;
  readonly scope: number;
  readonly owner?: string;
  readonly description?: string;
  readonly details: readonly (readonly [term: string, lines: readonly string[]])[];
  readonly table: number;
  readonly facts: Facts;
  /** At its own scope. */
  readonly standing: Omit<Standing, 'assignment'>;
}

export interface PagePolicy {
  readonly title: string;
  readonly reference: string;
  readonly effect: string;
  readonly tone: string;
  readonly regional?: string;
  readonly controls: readonly number[];
  /** Without `type`, it can match any. */
  readonly facts: Facts;
}

export interface Standing {
  readonly assignment: number;
  readonly tags: readonly string[];
  /** The rows of its table that are not in force, and those that are in force but not enforced. */
  readonly waived: readonly number[] | 'all';
  readonly unenforced: readonly number[] | 'all';
}

/** Something that belongs to some rows of an assignment. */
export interface AssignmentPart {
  /** Absent if the assignment is gone. */
  readonly assignment?: number;
  readonly rows: readonly number[] | 'all';
  readonly scopes: readonly number[];
  /** They take the place of the assignment's. */
  readonly facts: Facts;
  readonly title: string;
  readonly tags: readonly PageLine[];
  readonly details: PageAssignment['details'];
}
