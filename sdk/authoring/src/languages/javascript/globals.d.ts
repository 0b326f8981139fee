/** Writes to Mortise's log. */
declare var console: Record<"debug" | "log" | "info" | "warn" | "error", (...values: unknown[]) => void>;

/** A steady clock, in milliseconds. */
declare var performance: { now(): number };
