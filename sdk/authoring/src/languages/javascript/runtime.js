// What runs around a module's own code: `console`, random numbers, and errors from exceptions.

import { write } from "mortise:log/log@1.0.0";
import { Buffer } from "mortise:types/types@1.0.0";

/** @import { Level } from "mortise:log/log@1.0.0" */
/** @import { Error as Failure } from "mortise:types/types@1.0.0" */

/** How many of the module's own frames an error names. */
const PLACES = 4;

/**
 * What top-level code logged. That runs during the build, when there is no log yet.
 * @type {[Level, string][] | null}
 */
let early = [];

/** @param {unknown} value */
function show(value) {
  if (typeof value !== "object" || value === null) return String(value);
  if (value instanceof Error) return describe(value);
  try {
    return JSON.stringify(value, (_, part) => (typeof part === "bigint" ? String(part) : part));
  } catch {
    return String(value);
  }
}

/** @param {Level} level */
function logger(level) {
  return (/** @type {unknown[]} */ ...values) => {
    const message = values.map(show).join(" ").toWellFormed();
    if (early) early.push([level, message]);
    else write(level, message);
  };
}

const info = logger("info");
globalThis.console = { debug: logger("debug"), log: info, info, warn: logger("warning"), error: logger("error") };

// The engine's own generator is seeded during the build, so every run would repeat it. This is sfc32.
const seed = new Uint32Array([1, 2, 3, 4]);
Math.random = () => {
  const next = (seed[0] + seed[1] + seed[3]++) >>> 0;
  seed[0] = seed[1] ^ (seed[1] >>> 9);
  seed[1] = seed[2] + (seed[2] << 3);
  seed[2] = ((seed[2] << 21) | (seed[2] >>> 11)) + next;
  return next / 2 ** 32;
};

/** @param {[Level, string][]} messages */
function start(messages) {
  early = null;
  seed.set([Date.now(), performance.now() * 1e6]);
  for (let round = 0; round < 16; round++) Math.random();
  for (const [level, message] of messages) write(level, message);
}

/**
 * An exception and the places in the module's files that led to it, innermost first.
 * @param {Error} exception
 */
function describe(exception) {
  const frames = [...(exception.stack ?? "").matchAll(/[( ]\/([^\n]*?:\d+):\d+\)?$/gm)].map((found) => found[1]);
  const own = frames.filter((place) => !place.startsWith(".mortise/")).slice(0, PLACES);
  return own.length > 0 ? `${exception} (at ${own.join(", from ")})` : String(exception);
}

/**
 * @param {any} thrown
 * @returns {Failure}
 */
function toFailure(thrown) {
  const failure = thrown?.payload;
  if (typeof failure?.kind === "string" && typeof failure.hint === "string") return failure;
  return { kind: "failed", message: show(thrown).toWellFormed(), hint: "" };
}

/**
 * Lets go of the buffers in an argument, so that one which is kept throws when it is used.
 * @param {unknown} value
 */
function endLoans(value) {
  if (value instanceof Buffer) value[Symbol.dispose]();
  else if (Array.isArray(value) && value[0] instanceof Buffer) value.forEach(endLoans);
}

/**
 * One of the module's exports, with whatever its functions throw turned into an error.
 * @param {Record<string, any>} module
 * @param {string} name
 * @param {string[]} functions
 */
export function guard(module, name, functions) {
  const provider = module[name];
  const guarded = functions.map((each) => {
    if (typeof provider?.[each] !== "function") {
      throw new TypeError(`module.js must export \`${name}\` with a function \`${each}\`, as module.toml declares`);
    }
    const call = (/** @type {unknown[]} */ ...values) => {
      try {
        if (early) start(early);
        const answer = provider[each](...values);
        if (answer instanceof Promise) throw new TypeError(`\`${name}.${each}\` must not be async`);
        return answer;
      } catch (thrown) {
        throw toFailure(thrown);
      } finally {
        values.forEach(endLoans);
      }
    };
    return [each, call];
  });
  return Object.fromEntries(guarded);
}
