// The reads that a plan is sure to ask for, made while the run has to wait for something else anyway.

import type { Desired } from '../model/desired.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { idKey } from '../model/ids.js';
import { isDefinition } from '../model/kinds/index.js';
import { isAnswered, type Live, type Read, readOf } from '../model/live.js';
import { firstReadsOf } from '../plan/index.js';
import { MAX_CONFIRMED } from '../plan/reads.js';
import type { Resolution } from '../resolve/index.js';
import { definitionsWithNewAliases } from '../validate/index.js';
import { aliasesToWrite } from './aliases-to-write.js';
import { announce, computeIn, type Session } from './session.js';

/** A plan that creates something is sure to ask for reads that confirm it, and they need not wait for validation. */
export async function readsAhead(session: Session, desired: Desired, live: Live): Promise<readonly Read[]> {
  const creates = desired.objects.some(({ object }) => !live.objects.has(idKey(object.id)));
  return creates ? computeIn(session, firstReadsOf({ desired, live, now: session.azure.time.now() })) : [];
}

/** Few enough to be in flight together, so that they do not keep a run waiting once the download is over. */
const CONFIRMED_AT_ONCE = 60;

/** While the built-ins download, all else goes on. Definitions rest on none, so what it takes to write those is read too. */
export async function readDuringDownload(
  session: Session,
  { reads, desired }: Resolution,
  diagnostics: Diagnostics,
): Promise<void> {
  const { tenant } = session;
  announce(reads, session);
  const definitions = desired.objects.flatMap(({ object }) => (isDefinition(object) ? readOf(object.id) : []));
  const unconfirmed = definitions.filter((read) => !isAnswered(read, tenant.live));
  const confirmations = unconfirmed.length <= MAX_CONFIRMED ? unconfirmed.slice(0, CONFIRMED_AT_ONCE) : [];
  await Promise.all([
    aliasesToWrite(definitionsWithNewAliases(desired, tenant.live), session, diagnostics),
    tenant.readBesideDownload([...reads, ...confirmations]),
  ]);
}
