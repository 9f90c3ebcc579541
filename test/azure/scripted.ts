import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';
import { connect } from '../../src/azure/index.js';
import { VirtualClock } from '../support/virtual-clock.js';

export const A = '/providers/Microsoft.Authorization';
export const group = (name) => `/providers/Microsoft.Management/managementGroups/${name}`;
export const guid = (number) => `00000000-0000-4000-8000-${String(number).padStart(12, '0')}`;
export const subscription = (number) => `/subscriptions/${guid(number)}`;

export const refusal = (status, code, headers = {}) =>
  Response.json({ error: { code, message: `Refused with ${code}.` } }, { status, headers });

/** A client whose requests go to `answer`, in memory. `seen` records them. */
export async function scripted(answer, options = {}) {
  const clock = new VirtualClock();
  const start = clock.now();
  const seen = [];
  const transport = async (request) => {
    const { method, headers } = request;
    const entry = { method, headers, url: new URL(request.url), text: await request.text(), at: clock.now() - start };
    seen.push(entry);
    return answer(entry, seen.length, clock);
  };
  const defaults = { cloud: 'AzureCloud', endpoint: 'http://127.0.0.1', clock, random: () => 0.5, transport };
  return { azure: await connect({ ...defaults, ...options }), seen, clock, elapsed: () => clock.now() - start };
}

/** Serves on loopback until the test ends. */
export async function serve(handler, create = createServer) {
  const server = create(handler);
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const close = () => {
    server.closeAllConnections();
    return new Promise((resolve) => server.close(resolve));
  };
  onTestFinished(close);
  return { port: server.address().port, url: `http://127.0.0.1:${server.address().port}`, close };
}
