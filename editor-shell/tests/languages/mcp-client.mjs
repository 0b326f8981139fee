// Drives `mortise mcp` with the protocol's official client. The argument is the program.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import process from "node:process";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const client = new Client({ name: "test", version: "1" });
const env = Object.fromEntries(Object.entries(process.env).map(([name, value]) => [name, value ?? ""]));
await client.connect(new StdioClientTransport({ command: process.argv[2], args: ["mcp"], env }));

/** @type {(name: string, given?: Record<string, unknown>) => Promise<any>} */
const call = (name, given = {}) => client.callTool({ name, arguments: given });

const { tools } = await client.listTools();
assert.ok(tools.every((tool) => /^[\w-]{1,64}$/.test(tool.name) && tool.description));
assert.equal(new Set(tools.map((tool) => tool.name)).size, tools.length);
const fill = tools.find((tool) => tool.name === "voxels_fill")?.inputSchema;
assert.deepEqual(fill?.required, ["from", "to"]);
assert.match(JSON.stringify(fill?.properties?.material), /"enum":\["air","grass"/);

await call("scene_new");
const { id } = (await call("entity_add-box", { name: "Crate", position: [1, 2, 3] })).structuredContent;
await call("entity_set", { id, component: "shape", fields: { color: [1, 0, 0, 1] } });
assert.deepEqual((await call("entity_get", { id: "Crate" })).structuredContent.components.transform.position, [1, 2, 3]);
assert.equal((await call("scene_list")).structuredContent.total, 1);

const refused = await call("entity_get", { id: "Nobody" });
assert.ok(refused.isError && refused.content[0].text.includes("Nobody"));

const [picture] = (await call("view_screenshot", { width: 64, height: 48 })).content;
const png = Buffer.from(picture.data, "base64");
assert.deepEqual([picture.mimeType, png.readUInt32BE(16), png.readUInt32BE(20)], ["image/png", 64, 48]);
await call("edit_undo");
assert.notEqual((await call("view_screenshot", { width: 64, height: 48 })).content[0].data, picture.data);

await call("scene_save-as", { path: "assets/agent.scene.json" });
assert.ok(existsSync("assets/agent.scene.json"));
await client.close();
