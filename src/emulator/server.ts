import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { Emulator } from './emulator.js';
import { EmulatorError, messageOf } from './errors.js';

const HOST = '127.0.0.1';

export interface ServedEmulator {
  readonly url: string;
  /** With `tls`, the self-signed certificate that clients must trust, as PEM. */
  readonly certificate?: string;
  close(): Promise<void>;
}

async function selfSigned(): Promise<{ cert: string; key: string }> {
  const { generate } = await import('selfsigned');
  const altNames = [
    { type: 7 as const, ip: HOST },
    { type: 2 as const, value: 'localhost' },
  ];
  const pair = await generate([{ name: 'commonName', value: 'Edict emulator' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [
      { name: 'basicConstraints', cA: false },
      { name: 'subjectAltName', altNames },
    ],
  });
  return { cert: pair.cert, key: pair.private };
}

function isConnectionLost(error: unknown): boolean {
  return error instanceof TypeError && (error.cause as { code?: string } | undefined)?.code === 'ECONNRESET';
}

/** Serves an emulator on the loopback address. Port 0 picks a free one. */
export async function serveEmulator(
  emulator: Emulator,
  { port, tls = false }: { readonly port: number; readonly tls?: boolean },
): Promise<ServedEmulator> {
  const { getRequestListener } = await import('@hono/node-server');
  const listener = getRequestListener(
    (request, { incoming }) =>
      emulator.fetch(request).catch((error: unknown) => {
        if (isConnectionLost(error)) incoming.socket.destroy();
        return Response.json({ error: { code: 'InternalServerError', message: messageOf(error) } }, { status: 500 });
      }),
    { overrideGlobalObjects: false },
  );
  const identity = tls ? await selfSigned() : undefined;
  const server = identity ? createHttpsServer(identity, listener) : createHttpServer(listener);
  // A client that reuses a connection just as an idle timeout closes it sees a reset.
  server.keepAliveTimeout = 0;
  try {
    await once(server.listen(port, HOST), 'listening');
  } catch (error) {
    const message = `Cannot listen on ${HOST}:${port}: ${messageOf(error)}`;
    throw new EmulatorError('port-unavailable', message, 'Choose another port, or 0 for any free one.', error);
  }
  return {
    url: `${tls ? 'https' : 'http'}://${HOST}:${(server.address() as AddressInfo).port}`,
    certificate: identity?.cert,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
