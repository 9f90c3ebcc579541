// Runs in the browser. It shows what the address chooses of the data that the page holds.

import type { PageData } from '../model/page.js';
import { onChoices } from './address.js';
import { find } from './elements.js';
import { Filter } from './filter.js';
import { expandForPrint } from './lists.js';
import { showPlan } from './plan.js';
import { showReport } from './report.js';
import { reserveRoom, showToolbar, startToolbar } from './toolbar.js';
import { Tree } from './tree.js';

const page: PageData = JSON.parse(find('#data').textContent);
find('.explorer').hidden = false;
const tree = new Tree(page.scopes);
startToolbar();
addEventListener('beforeprint', expandForPrint);

onChoices((choices) => {
  const filter = new Filter(page.scopes, choices);
  const focused = document.activeElement;
  showToolbar(page, filter);
  tree.show(filter.scope, ...(page.kind === 'plan' ? showPlan(page, filter) : showReport(page, filter)));
  reserveRoom();
  // A link that is followed is made anew, and the focus must not fall back to the top of the page with it.
  const section = document.getElementById(choices.section ?? (focused?.isConnected === false ? 'summary' : ''));
  section?.querySelector('details.fold')?.setAttribute('open', '');
  section?.focus({ preventScroll: true });
  section?.scrollIntoView();
});
