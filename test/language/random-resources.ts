// Seeded resources that carry the fields which some rules test, so that conditions go both ways.
import { EACH, parseSteps } from '../../src/language/policy/paths.js';
import { addTo } from '../../src/model/collections.js';
import { isJsonObject } from '../../src/model/json.js';

const LOCATIONS = ['westeurope', 'northeurope', 'eastus2', 'uksouth'];

/** Park and Miller's generator. */
export function seeded(seed) {
  let state = seed;
  const random = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  return { random, pick: (items) => items[Math.floor(random() * items.length)] };
}

/** The aliases that the rules test, by the type or namespace that they name, each with values worth trying. */
export function testedFields(policyRules) {
  const values = new Map();
  const visit = (node) => {
    if (typeof node !== 'object' || node === null) return;
    const { field, ...rest } = node;
    if (typeof field === 'string' && /^[\w.]+\//.test(field)) {
      const operands = Object.entries(rest).flatMap(([key, operand]) => (/^(exists|where)$/.test(key) ? {} : operand));
      for (const operand of operands) addTo(values, field, operand);
    }
    for (const [key, child] of Object.entries(rest)) if (key !== 'deployment') visit(child);
  };
  for (const rule of policyRules) visit(rule);
  const byOwner = new Map();
  for (const [alias, operands] of values) {
    const slash = alias.lastIndexOf('/');
    const plain = operands.filter((operand) => !/^\[/.test(operand));
    const choices = plain.length === 0 ? ['other'] : plain;
    addTo(byOwner, alias.slice(0, slash).toLowerCase(), { steps: parseSteps(alias.slice(slash + 1)), choices });
  }
  return byOwner;
}

/** `container` is a resource group, or the resource that this one extends. `distort` may replace any value. */
export function randomResource({ container, type, name }, fields, { random, pick }, distort = (value) => value) {
  const [namespace, ...levels] = type.split('/');
  const place = (holder, [step, ...rest], choices) => {
    if (step === undefined) return holder ?? distort(pick(choices));
    if (step === EACH)
      return (Array.isArray(holder) ? holder : [undefined, undefined]).map((item) => place(item, rest, choices));
    const object = isJsonObject(holder) ? holder : {};
    return { ...object, [step]: place(object[step], rest, choices) };
  };
  const tested = [type, namespace].flatMap((owner) => fields.get(owner.toLowerCase()) ?? []);
  return {
    id: `${container}/providers/${namespace}/${levels.map((level) => `${level}/${name}`).join('/')}`,
    type,
    name,
    location: distort(pick(LOCATIONS)),
    kind: distort(pick([undefined, 'app', 'functionapp', 'StorageV2'])),
    identity: distort(pick([undefined, { type: 'SystemAssigned' }])),
    tags: distort({ environment: pick(['prod', 'dev']), owner: name }),
    properties: tested.reduce((body, { steps, choices }) => (random() < 0.7 ? place(body, steps, choices) : body), {}),
  };
}
