import { files, readText } from "#mortise";

console.log("said during the build");
let kept;
/** @type {Record<string, (text: string) => unknown>} */
const tries = {
  print: (text) => console.log(text),
  clock: () => Math.floor(Date.now() / 1000),
  random: () => Math.random(),
  missing: () => files.metadata("absent.txt") === null,
  refused: () => files.list("absent"),
  mistake: (text) => JSON.parse("null")[text],
  recurse: (text) => [tries.recurse(text)],
};

export const importer = {
  import(path, bytes) {
    if (path === "kept") readText(kept);
    kept = bytes;
    const answer = tries[path](readText(bytes));
    return { kind: "answer", description: "{}", facts: JSON.stringify(answer ?? null), dependencies: [] };
  },
};
