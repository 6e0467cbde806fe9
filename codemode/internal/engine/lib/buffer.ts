// The everyday parts of Node's Buffer.

import { decode, type Encoding, encode } from "./host";
import { inspectKey } from "./language";

const encodings = ["utf8", "utf16le", "latin1", "ascii", "hex", "base64", "base64url"];
const aliases: Record<string, Encoding> = { binary: "latin1", ucs2: "utf16le" };

function encodingNamed(name = "utf8"): Encoding {
  const plain = name.toLowerCase().replace("-", "");
  const encoding = aliases[plain] ?? plain;
  if (!encodings.includes(encoding)) throw new TypeError(`Unknown encoding: ${name}`);
  return encoding;
}

type Source = string | ArrayBuffer | ArrayLike<number> | { type: "Buffer"; data: number[] };
type Needle = string | number | Uint8Array;

/** Uint8Array without the static methods that Buffer gives other meanings. */
const Bytes: new (
  source: number | ArrayBufferLike | ArrayLike<number>,
  offset?: number,
  length?: number,
) => Uint8Array = Uint8Array as never;

export class Buffer extends Bytes {
  static from(source: Source, encodingOrOffset?: string | number, length?: number): Buffer {
    if (typeof source === "string") return new Buffer(encode(source, encodingNamed(encodingOrOffset as string)));
    if (source instanceof ArrayBuffer) return new Buffer(source, encodingOrOffset as number, length);
    if (typeof source !== "object" || source === null) {
      throw new TypeError(`Buffer.from takes a string, an array or an ArrayBuffer, not ${source}`);
    }
    return new Buffer("data" in source ? source.data : source);
  }

  static alloc(size: number, fill: Needle = 0, encoding?: string): Buffer {
    const buffer = new Buffer(size);
    const pattern = bytesOf(fill, encoding);
    if (pattern.length <= 1) return buffer.fill(pattern[0]);
    for (let at = 0; at < size; at += pattern.length) pattern.copy(buffer, at);
    return buffer;
  }

  static allocUnsafe(size: number): Buffer {
    return new Buffer(size);
  }

  static concat(parts: Uint8Array[], length = parts.reduce((sum, part) => sum + part.length, 0)): Buffer {
    const whole = new Buffer(length);
    let at = 0;
    for (const part of parts) at += Buffer.prototype.copy.call(part, whole, at);
    return whole;
  }

  static byteLength(value: string | ArrayBuffer | ArrayBufferView, encoding?: string): number {
    return (typeof value === "string" ? encode(value, encodingNamed(encoding)) : value).byteLength;
  }

  static isBuffer(value: unknown): value is Buffer {
    return value instanceof Buffer;
  }

  static compare(a: Uint8Array, b: Uint8Array): number {
    const [left, right] = [decode(a, "latin1"), decode(b, "latin1")];
    return left < right ? -1 : Number(left > right);
  }

  compare(other: Uint8Array): number {
    return Buffer.compare(this, other);
  }

  equals(other: Uint8Array): boolean {
    return this.compare(other) === 0;
  }

  copy(target: Uint8Array, at = 0, start = 0, end = this.length): number {
    const part = this.subarray(start, Math.min(end, start + target.length - at));
    target.set(part, at);
    return part.length;
  }

  write(text: string, offset: number | string = 0, encoding?: string): number {
    if (typeof offset === "string") return this.write(text, 0, offset);
    return Buffer.from(text, encoding).copy(this, offset);
  }

  /** A view of the same memory, unlike the slice of a Uint8Array. */
  override slice(start?: number, end?: number): Uint8Array<ArrayBuffer> {
    return this.subarray(start, end) as Uint8Array<ArrayBuffer>;
  }

  override indexOf(needle: Needle, from = 0): number {
    const bytes = bytesOf(needle);
    const firstByteAt = (start: number) => (bytes.length ? super.indexOf(bytes[0], start) : start);
    let at = firstByteAt(from);
    while (at >= 0 && !bytes.equals(this.subarray(at, at + bytes.length))) at = firstByteAt(at + 1);
    return at;
  }

  override includes(needle: Needle, from = 0): boolean {
    return this.indexOf(needle, from) >= 0;
  }

  override toString(encoding?: string, start?: number, end?: number): string {
    return decode(this.subarray(start, end), encodingNamed(encoding));
  }

  toJSON(): { type: "Buffer"; data: number[] } {
    return { type: "Buffer", data: Array.from(this) };
  }

  [inspectKey](): string {
    const extra = this.length - 50;
    const more = extra > 0 ? ` ... ${extra} more byte${extra > 1 ? "s" : ""}` : "";
    return `<Buffer ${this.toString("hex", 0, 50).replace(/..(?!$)/g, "$& ")}${more}>`;
  }
}

function bytesOf(needle: Needle, encoding?: string): Buffer {
  return Buffer.from(typeof needle === "number" ? [needle] : needle, encoding);
}

// readUInt32BE, writeDoubleLE and the rest are DataView's methods under Node's names.
const numberTypes = "Int8 UInt8 Int16 UInt16 Int32 UInt32 BigInt64 BigUInt64 Float Double".split(" ");
for (const name of numberTypes) {
  const type = { Float: "Float32", Double: "Float64" }[name] ?? name.replace("UInt", "Uint");
  const size = Number(type.replace(/\D+/, "")) / 8;
  const call = (method: string, bytes: Buffer, ...args: unknown[]): unknown => {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    return Reflect.apply(Reflect.get(view, method + type), view, args);
  };
  for (const order of size === 1 ? [""] : ["BE", "LE"]) {
    Object.assign(Buffer.prototype, {
      [`read${name}${order}`](this: Buffer, offset = 0) {
        return call("get", this, offset, order === "LE");
      },
      [`write${name}${order}`](this: Buffer, value: number | bigint, offset = 0) {
        call("set", this, offset, value, order === "LE");
        return offset + size;
      },
    });
  }
}
