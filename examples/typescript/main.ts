// A typed client of `memory-pipeline serve`. `npm start` generates api.d.ts from the server's OpenAPI document.
//
//   npm install
//   MEMORY_PIPELINE_TOKEN=$(memory-pipeline token create --space kim) npm start

import createClient from "openapi-fetch";
import type { components, paths } from "./api.js";

const client = createClient<paths>({
  baseUrl: process.env.MEMORY_PIPELINE_URL ?? "http://127.0.0.1:8765",
  headers: { Authorization: `Bearer ${process.env.MEMORY_PIPELINE_TOKEN}` },
});
const path = { space: "kim" };

function unwrap<T>({ data, error }: { data?: T; error?: components["schemas"]["Refusal"] }): T {
  if (data === undefined) throw new Error(error?.error);
  return data;
}

// With ids, this can be sent any number of times.
const messages = [
  { id: "m1", time: "2026-01-10", text: "I live in Lisbon.", tags: ["home"] },
  { id: "m2", time: "2026-03-09", text: "I moved to Oslo.", tags: ["home"] },
];
unwrap(await client.POST("/v1/spaces/{space}/messages", { params: { path }, body: messages }));

// Facts follow within seconds anyway. This waits for them.
while (!unwrap(await client.POST("/v1/spaces/{space}/consolidate", { params: { path } })).done);

const body = { query: "Where do I live?" };
const found = unwrap(await client.POST("/v1/spaces/{space}/recall", { params: { path }, body }));
console.log(`${found.verdict}: ${found.facts[0]?.quote}`);

let cursor: string | null | undefined;
do {
  const query = { history: true, tags: ["home"], limit: 1, cursor };
  const page = unwrap(await client.GET("/v1/spaces/{space}/facts", { params: { path, query } }));
  for (const fact of page.items) console.log(`${fact.status}: ${fact.quote}`);
  cursor = page.next_cursor;
} while (cursor);
