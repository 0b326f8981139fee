// An importer. It turns a file with one number on each line into an array of floats.

import { invalid, readText } from "#mortise";

/** @type {import("#mortise").Importer} */
export const importer = {
  import(path, bytes, data) {
    const values = [];
    for (const [index, line] of readText(bytes).split("\n").entries()) {
      if (line.trim() === "") continue;
      const value = Number(line);
      if (Number.isNaN(value)) throw invalid(`line ${index + 1} is not a number`, "write one number on each line");
      values.push(value);
    }
    data.append(new Uint8Array(Float32Array.from(values).buffer));
    const facts = JSON.stringify({ count: values.length });
    return { kind: "series", description: facts, facts, dependencies: [] };
  },
};
