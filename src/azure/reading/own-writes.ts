// Lists and Resource Graph lag, and only this machine's journal knows what they lack. A run that ended at once would
// let the next, on another machine, call a change of a moment ago "no changes".

import { uniqueBy } from '../../model/collections.js';
import { idKey, type ObjectId, parseObjectId, sameId } from '../../model/ids.js';
import { isGone, textAt, unlessRefused } from '../errors.js';
import { queryGraph } from '../graph.js';
import { agreesWith, type JournalEntry } from '../journal.js';
import * as queries from '../queries.js';
import { Answers, type ReadContext } from './context.js';
import { fetchList } from './lists.js';

const MAX_WAIT = 10 * 60_000;
const [FIRST_PAUSE, MAX_PAUSE] = [200, 10_000];
/** Earlier writes have had longer to spread. */
const MAX_WATCHED = 20;

/** False if some write is still not shown at the deadline, or if Azure would not say. */
export async function awaitOwnWrites(context: ReadContext, onWait: () => void): Promise<boolean> {
  const { azure, signal } = context;
  const latest = uniqueBy(azure.journal.own.toReversed(), ({ id }) => idKey(id));
  let pending = latest.filter(({ id, done }) => done && parseObjectId(id)?.kind !== 'grant').slice(0, MAX_WATCHED);
  const start = azure.clock.now();
  for (let asks = 0; pending.length > 0; asks++) {
    const waited = azure.clock.now() - start;
    if (waited > MAX_WAIT) return false;
    if (asks === 1) onWait();
    if (asks > 0) await azure.clock.sleep(Math.min(MAX_PAUSE, Math.max(FIRST_PAUSE * asks, waited / 10)), signal);
    const unshown = await unlessRefused(unshownAmong(context, pending));
    if (unshown === undefined) return false;
    pending = unshown;
  }
  return true;
}

/** Resource Graph must show a write, as it alone finds what the files no longer name. A row that outlives its object does no harm. */
async function unshownAmong(context: ReadContext, entries: readonly JournalEntry[]): Promise<JournalEntry[]> {
  const { azure, signal, unindexed } = context;
  const isIndexed = ({ id, deleted }: JournalEntry) => !deleted && !unindexed.has((parseObjectId(id) as ObjectId).kind);
  const written = entries.filter(isIndexed).map(({ id }) => id);
  const rows = written.length > 0 ? await queryGraph(azure, queries.stampHashes(written), { signal }) : [];
  const answers = new Answers();
  const isShown = async (entry: JournalEntry): Promise<boolean> => {
    const row = rows.find((each) => sameId(textAt(each, 'id') ?? '', entry.id));
    if (isIndexed(entry) && (row === undefined || (textAt(row, 'stampHash') ?? entry.hash) !== entry.hash))
      return false;
    const { kind, scope } = parseObjectId(entry.id) as ObjectId;
    const listed = await answers.once(`${kind} ${scope}`, () =>
      fetchList(context, kind, scope, 'exact').catch((error) => (isGone(error) ? undefined : Promise.reject(error))),
    );
    return (
      listed === undefined ||
      agreesWith(
        entry,
        listed.find(({ id }) => sameId(id, entry.id)),
      )
    );
  };
  const shown = await Promise.all(entries.map(isShown));
  return entries.filter((_, index) => !shown[index]);
}
