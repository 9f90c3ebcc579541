// Sends a recording's requests to the emulator, and says where its answers differ from Azure's.
import { createEmulator } from '../../src/emulator/index.js';
import { idKey } from '../../src/model/ids.js';
import { VirtualClock } from '../support/virtual-clock.js';
import { tenantBefore } from './recordings.js';

const typeOf = (value) => (Array.isArray(value) ? 'array' : typeof value);
const keyOf = (item) => (typeof item?.id === 'string' ? idKey(item.id) : undefined);

/** Members that one has and the other lacks, and values of another JSON type. Null has any type. */
function shapeDifferences(recorded, answered, path) {
  if (recorded === undefined || answered === undefined) {
    return recorded === answered ? [] : [`${path} is ${answered === undefined ? 'missing' : 'extra'}`];
  }
  if (recorded === null || answered === null) return [];
  if (typeOf(recorded) !== typeOf(answered)) return [`${path} is no ${typeOf(recorded)}`];
  if (Array.isArray(recorded)) {
    // A recorded list may be cut short, so the emulator's may hold more.
    return recorded.flatMap((item, index) => {
      const match = keyOf(item) ? answered.find((other) => keyOf(other) === keyOf(item)) : answered[index];
      return shapeDifferences(item, match, `${path}[]`);
    });
  }
  if (typeof recorded !== 'object') return [];
  const keys = new Set([...Object.keys(recorded), ...Object.keys(answered)]);
  return [...keys].flatMap((key) => shapeDifferences(recorded[key], answered[key], `${path}.${key}`));
}

/** The names that Azure made up, and that later requests repeat, each with the emulator's. */
function generatedNames(exchange, answer) {
  const token = (location) => /asyncOperationResults\/([^?]+)/i.exec(location ?? '')?.[1];
  const referenceIds = (body) => body?.properties?.policyDefinitions?.map((each) => each.policyDefinitionReferenceId);
  const ours = referenceIds(answer.body);
  return [
    [exchange.response?.identity?.principalId, answer.body?.identity?.principalId],
    [token(exchange.headers.location), token(answer.headers.get('location'))],
    ...(referenceIds(exchange.response) ?? []).map((id, index) => [id, ours?.[index]]),
  ].filter(([recorded, own]) => recorded && own && recorded !== own);
}

/** `afterEach` is given the emulator and the exchange that it has just answered. */
export async function replay(recording, afterEach = () => {}) {
  const clock = new VirtualClock(Date.parse('2018-01-01T00:00:00Z'));
  const emulator = await createEmulator({ tenant: tenantBefore(recording), clock });
  const names = new Map();
  const renamed = (text) => [...names].reduce((result, [from, to]) => result.replaceAll(from, to), text);
  const results = [];
  for (const [index, exchange] of recording.exchanges.entries()) {
    if (exchange.skip) continue;
    const { method, url, status, response } = exchange;
    const body = exchange.body === null ? undefined : renamed(JSON.stringify(exchange.body));
    const headers = { authorization: 'Bearer any' };
    const reply = await emulator.fetch(new Request(`http://127.0.0.1${renamed(url)}`, { method, headers, body }));
    const text = await reply.text();
    const answer = { headers: reply.headers, body: text ? JSON.parse(text) : undefined };
    for (const [recorded, own] of generatedNames(exchange, answer)) names.set(recorded, own);
    const outcomeOf = (code, { error } = {}) => `${code} ${error?.code ?? ''}`.trim();
    const [expected, actual] = [outcomeOf(status, response ?? undefined), outcomeOf(reply.status, answer.body)];
    const differences =
      expected === actual
        ? [...new Set(shapeDifferences(response ?? undefined, answer.body, 'body'))]
        : [`${actual} (${answer.body?.error?.message}), not ${expected}`];
    results.push({ exchange: `${recording.name} ${index}`, hasOutcome: expected === actual, differences });
    await afterEach(emulator, exchange, index);
  }
  return results;
}
