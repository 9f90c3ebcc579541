// What is in force where, as `edict report` tells it.

import type { Ownership } from '../../model/stamp.js';
import type { Site } from '../site.js';
import { describeAssignments, describeExemptions } from './describe.js';
import type { Report } from './report.js';
import { coverageOf } from './standings.js';
import { survey } from './survey.js';

/** Of the scope `top`: what it inherits, and all that is beneath it. */
export async function readOverview(site: Site, top: string, ownership: Ownership): Promise<Report> {
  const found = await survey(site, top);
  const now = site.azure.time.now();
  const assignments = describeAssignments(found, ownership, site);
  const exemptions = describeExemptions(found, ownership, now);
  const coverage = coverageOf(top, { assignments, exemptions, compliance: found.compliance }, site);
  return { generatedAt: new Date(now).toISOString(), coverage, assignments, exemptions };
}
