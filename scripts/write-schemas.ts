// Rewrites schemas/ from the shapes in src/project/shapes. Run it with `npx tsx scripts/write-schemas.ts`.
import { writeFileSync } from 'node:fs';
import { jsonSchemas } from './json-schemas.js';

for (const [name, schema] of Object.entries(jsonSchemas())) {
  writeFileSync(new URL(`../schemas/${name}.schema.json`, import.meta.url), `${JSON.stringify(schema, null, 2)}\n`);
}
