// Sorts the files of a folder by their text, before any is parsed: most of a repository is not policy.

import { posix } from 'node:path';
import { DOCUMENT_EXTENSIONS, extensionOf, type Files } from '../../documents/files.js';
import { jsonValueOf } from '../../documents/json.js';
import type { Located } from '../../documents/located.js';
import { isPlainlyNoPolicy } from '../../folders/listing.js';
import { familiesOf } from '../../policy-files/families.js';
import { STATE_FOLDER } from './azops.js';

interface Survey {
  /** JSON and YAML that may hold policy. */
  readonly families: readonly (readonly string[])[];
  /** Files of other sorts that seem to declare it. */
  readonly suspects: readonly string[];
  readonly rest: readonly string[];
}

const POLICY_KEY = /(?<![\w.-])(policyRule|policyDefinitions?|policyDefinitionId|policyAssignmentId)["']?\s*[:=]/i;
const STATED_KIND = /(?<![\w.-])((resource)?type|id)["']?\s*:\s*["']?[^"'\n]*Microsoft\.Authorization\/policy/i;
const SHORT_FORM = /^(- )?(policy|assignment): \S/m;
const BARE_RULE = /(?<![\w.-])then["']?\s*:\s*\{?[\s\S]{0,4000}?\beffect["']?\s*:/i;
const TERRAFORM_POLICY = /^\s*resource\s+"azurerm_\w*policy_(definition|set_definition|assignment|exemption)"/m;
const NOT_DECLARING =
  /\.(ps[dm]1|[cm]?[jt]sx?|py|go|cs|html?|ipynb|lock|log|zip|t?gz|xlsx?|docx?|pptx?|vsdx|drawio|mof|ico|webp|mp4|woff2?|ttf|dll|exe)$/i;

/** Every file beneath a folder that may be someone's own, with those that AzOps hides. */
export function filesUnder(folder: Located, files: Files): string[] {
  const visible = files.list(folder.text, folder);
  const states = files.hiddenIn(folder.text).filter((each) => STATE_FOLDER.test(posix.basename(each)));
  const all = [...visible, ...states.flatMap((each) => files.list(each))];
  // A folder above the project leads back into it, and a file there must have the name that the other readers know.
  const names = all.map((file) => (file.startsWith('../') ? files.nameOf(file) : file));
  return names.filter((file) => !/(^|\/)node_modules\//.test(file));
}

export function holdsPolicy(text: string): boolean {
  return [POLICY_KEY, STATED_KIND, BARE_RULE].some((sign) => sign.test(text));
}

export function surveyOf(all: readonly string[], files: Files): Survey {
  const isDocument = (file: string): boolean => DOCUMENT_EXTENSIONS.includes(extensionOf(file));
  // A file that is not JSON may be a policy whose save failed, and passing it over would delete that.
  const mayBePolicy = (file: string): boolean => {
    const text = files.peek(file);
    return (
      holdsPolicy(text) ||
      SHORT_FORM.test(text) ||
      (extensionOf(file).startsWith('.json') && jsonValueOf(text) === undefined)
    );
  };
  const isSuspect = (file: string): boolean => {
    if (isPlainlyNoPolicy(file) || NOT_DECLARING.test(file)) return false;
    return /\.tf$/i.test(file) ? TERRAFORM_POLICY.test(files.peek(file)) : holdsPolicy(files.peek(file));
  };
  const families = familiesOf(all.filter(isDocument)).filter((family) => family.some(mayBePolicy));
  const suspects = all.filter((file) => !isDocument(file) && isSuspect(file));
  const taken = new Set([...families.flat(), ...suspects]);
  return { families, suspects, rest: all.filter((file) => !taken.has(file)) };
}
