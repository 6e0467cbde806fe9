import { inspect } from "./host";
import { DOMException } from "./language";

const errors = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const uncloneable = [Promise, WeakMap, WeakSet];

export function structuredClone<T>(value: T): T {
  // A Map is visited in order even as it grows, so it is also the work queue,
  // and depth costs no stack.
  const copies = new Map<object, object>();
  const copyOf = (item: unknown): unknown => {
    if (typeof item === "function" || typeof item === "symbol") throw refusal(item);
    if (typeof item !== "object" || item === null) return item;
    if (!copies.has(item)) copies.set(item, shell(item, copyOf));
    return copies.get(item);
  };
  const clone = copyOf(value);
  for (const [source, copy] of copies) fill(source, copy, copyOf);
  return clone as T;
}

function refusal(value: unknown): DOMException {
  return new DOMException(`${inspect(value)} could not be cloned.`, "DataCloneError");
}

/** An object of the same kind, which holds no other objects yet. */
function shell(source: object, copyOf: (item: unknown) => unknown): object {
  if (Array.isArray(source)) return new Array(source.length);
  if (Object.getPrototypeOf(source) === Object.prototype) return {};
  if (source instanceof Map) return new Map();
  if (source instanceof Set) return new Set();
  if (source instanceof Date) return new Date(source.getTime());
  if (source instanceof RegExp) return new RegExp(source.source, source.flags);
  if (source instanceof ArrayBuffer) return source.slice(0);
  if (source instanceof Error) return new (errors.find((kind) => kind.name === source.name) ?? Error)(source.message);
  if (source instanceof Number || source instanceof String || source instanceof Boolean)
    return Object(source.valueOf());
  if (ArrayBuffer.isView(source)) {
    const view = source as Uint8Array;
    const kind = Reflect.get(globalThis, view[Symbol.toStringTag]);
    return new kind(copyOf(view.buffer) as ArrayBuffer, view.byteOffset, view.length ?? view.byteLength);
  }
  if (uncloneable.some((kind) => source instanceof kind)) throw refusal(source);
  return {};
}

function fill(source: object, copy: object, copyOf: (item: unknown) => unknown): void {
  if (Array.isArray(copy) || Object.getPrototypeOf(copy) === Object.prototype) {
    for (const [key, item] of Object.entries(source)) {
      Object.defineProperty(copy, key, { value: copyOf(item), writable: true, enumerable: true, configurable: true });
    }
  } else if (source instanceof Map && copy instanceof Map) {
    for (const [key, item] of source) copy.set(copyOf(key), copyOf(item));
  } else if (source instanceof Set && copy instanceof Set) {
    for (const item of source) copy.add(copyOf(item));
  } else if (source instanceof Error && "cause" in source) {
    Object.defineProperty(copy, "cause", { value: copyOf(source.cause), writable: true, configurable: true });
  }
}
