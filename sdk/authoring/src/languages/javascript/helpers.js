// Buffers, columns and errors for a Mortise module. `mortise module build` writes this file.

/** @import { Buffer, ErrorKind } from "mortise:types/types@1.0.0" */

/**
 * An exception that reaches the caller as it is. A failing import throws one with such a `payload`.
 * @param {ErrorKind} kind
 * @param {string} message
 */
export function error(kind, message, hint = "") {
  return Object.assign(new Error(message), { payload: { kind, message: message.toWellFormed(), hint } });
}

/**
 * The exception for a malformed argument or file.
 * @param {string} message
 */
export function invalid(message, hint = "") {
  return error("invalid", message, hint);
}

/**
 * A copy of all that a buffer holds.
 * @param {Buffer} buffer
 */
export function readBytes(buffer) {
  return buffer.read(0n, buffer.size());
}

/**
 * A buffer as UTF-8 text, without any byte order mark.
 * @param {Buffer} buffer
 */
export function readText(buffer) {
  const [bytes, chunk] = [readBytes(buffer), 8192];
  let raw = "";
  for (let at = 0; at < bytes.length; at += chunk) raw += String.fromCharCode(...bytes.subarray(at, at + chunk));
  const lines = raw.split("\n").map((line, index) => {
    try {
      // The engine has no TextDecoder, and this is its one decoder of UTF-8.
      return decodeURIComponent(escape(line));
    } catch {
      throw invalid(`line ${index + 1} is not UTF-8 text`, "save the file as UTF-8");
    }
  });
  return lines.join("\n").replace(/^\uFEFF/, "");
}

/** @typedef {{ f32: number, u32: number, i32: number, u64: bigint, vec3: number[], vec4: number[], quat: number[] }} FieldTypes */
/** @typedef {{ size: number, get(view: DataView, at: number): any, set(view: DataView, at: number, value: any): void }} Codec */

/**
 * @param {number} count
 * @returns {Codec}
 */
function floats(count) {
  return {
    size: 4 * count,
    get(view, at) {
      const values = [];
      for (let index = 0; index < count; index++) values.push(view.getFloat32(at + 4 * index, true));
      return values;
    },
    set(view, at, values) {
      for (let index = 0; index < count; index++) view.setFloat32(at + 4 * index, values[index], true);
    },
  };
}

/** @type {Record<keyof FieldTypes, Codec>} */
const CODECS = {
  f32: { size: 4, get: (view, at) => view.getFloat32(at, true), set: (view, at, x) => view.setFloat32(at, x, true) },
  u32: { size: 4, get: (view, at) => view.getUint32(at, true), set: (view, at, x) => view.setUint32(at, x, true) },
  i32: { size: 4, get: (view, at) => view.getInt32(at, true), set: (view, at, x) => view.setInt32(at, x, true) },
  u64: { size: 8, get: (view, at) => view.getBigUint64(at, true), set: (view, at, x) => view.setBigUint64(at, x, true) },
  vec3: floats(3),
  vec4: floats(4),
  quat: floats(4),
};

/**
 * Reads and writes a column's rows as objects. Give the fields as the column declares them, in order.
 * @template {Record<string, keyof FieldTypes>} const Fields
 * @param {Fields} fields
 */
export function column(fields) {
  /** @typedef {{ -readonly [Name in keyof Fields]: FieldTypes[Fields[Name]] }} Row */
  let size = 0;
  const layout = Object.entries(fields).map(([name, type]) => {
    const codec = CODECS[type];
    if (!codec) throw new TypeError(`\`${type}\` is not one of the column types ${Object.keys(CODECS).join(", ")}`);
    size += codec.size;
    return { name, codec, offset: size - codec.size };
  });

  /**
   * The bytes of rows.
   * @param {Row[]} rows
   */
  function pack(rows) {
    const view = new DataView(new ArrayBuffer(rows.length * size));
    for (const { name, codec, offset } of layout) {
      for (let index = 0; index < rows.length; index++) codec.set(view, index * size + offset, rows[index][name]);
    }
    return new Uint8Array(view.buffer);
  }

  return {
    pack,
    /**
     * A buffer's rows.
     * @param {Buffer} buffer
     * @returns {Row[]}
     */
    read(buffer) {
      const bytes = readBytes(buffer);
      if (bytes.length % size !== 0) {
        const message = `a buffer of ${bytes.length} bytes does not hold rows of ${size} bytes`;
        throw invalid(message, "give `column` the fields that module.toml declares");
      }
      const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
      /** @type {any[]} */
      const rows = Array.from({ length: bytes.length / size }, () => ({}));
      for (const { name, codec, offset } of layout) {
        for (let index = 0; index < rows.length; index++) rows[index][name] = codec.get(view, index * size + offset);
      }
      return rows;
    },
    /**
     * Overwrites a `target` from its start.
     * @param {Buffer} buffer
     * @param {Row[]} rows
     */
    write(buffer, rows) {
      buffer.write(0n, pack(rows));
    },
  };
}

/** The `transform` column: where an entity is in the world. */
export const Transform = column({ position: "vec3", rotation: "quat", scale: "vec3" });
