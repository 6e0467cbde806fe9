// Text to bytes and back, the web's way.

import { decode, type Encoding, encode, isUTF8 } from "./host";
import { DOMException } from "./language";

export class TextEncoder {
  get encoding(): string {
    return "utf-8";
  }

  encode(text: unknown = ""): Uint8Array {
    return new Uint8Array(encode(`${text}`, "utf8"));
  }
}

const encodings = new Map<string, Encoding>([
  ["utf-8", "utf8"],
  ["utf8", "utf8"],
  ["utf-16le", "utf16le"],
  ["utf-16", "utf16le"],
  ["latin1", "latin1"],
  ["iso-8859-1", "latin1"],
  ["ascii", "latin1"],
]);

export class TextDecoder {
  readonly encoding: string;
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  readonly #encoding: Encoding;
  /** The start of a character that the last chunk cut short. */
  #held = new Uint8Array();
  #begun = false;

  constructor(label = "utf-8", options?: { fatal?: boolean; ignoreBOM?: boolean }) {
    const encoding = encodings.get(label.toLowerCase());
    if (!encoding) throw new RangeError(`The "${label}" encoding is not supported; use utf-8, utf-16le or latin1`);
    this.#encoding = encoding;
    this.encoding = encoding.replace("utf", "utf-");
    this.fatal = options?.fatal ?? false;
    this.ignoreBOM = options?.ignoreBOM ?? false;
  }

  decode(input: ArrayBuffer | ArrayBufferView = new ArrayBuffer(0), options?: { stream?: boolean }): string {
    const bytes = joined(this.#held, bytesOf(input));
    const end = options?.stream ? wholeLength(bytes, this.#encoding) : bytes.length;
    const whole = bytes.subarray(0, end);
    this.#held = bytes.slice(end);
    if (this.fatal && this.#encoding === "utf8" && !isUTF8(whole)) {
      throw new TypeError("The encoded data was not valid for encoding utf-8");
    }
    const text = decode(whole, this.#encoding);
    const dropMark = !this.#begun && !this.ignoreBOM && text.startsWith("\uFEFF");
    this.#begun = !!options?.stream && (this.#begun || end > 0);
    return dropMark ? text.slice(1) : text;
  }
}

function bytesOf(input: ArrayBuffer | ArrayBufferView): Uint8Array {
  if (ArrayBuffer.isView(input)) return new Uint8Array(input.buffer, input.byteOffset, input.byteLength);
  if (input instanceof ArrayBuffer) return new Uint8Array(input);
  throw new TypeError("decode takes an ArrayBuffer or a typed array");
}

function joined(first: Uint8Array, second: Uint8Array): Uint8Array {
  if (first.length === 0) return second;
  const both = new Uint8Array(first.length + second.length);
  both.set(first);
  both.set(second, first.length);
  return both;
}

/** How many of the bytes make whole characters. */
function wholeLength(bytes: Uint8Array, encoding: Encoding): number {
  if (encoding === "utf16le") return bytes.length & ~1;
  for (let back = 1; encoding === "utf8" && back <= Math.min(3, bytes.length); back++) {
    const leadingOnes = Math.clz32(~(bytes[bytes.length - back] << 24));
    if (leadingOnes > back) return bytes.length - back;
    if (leadingOnes !== 1) break;
  }
  return bytes.length;
}

export function btoa(data: unknown): string {
  const text = `${data}`;
  if (/[\u0100-\uffff]/.test(text)) {
    const advice = 'use Buffer.from(text).toString("base64") for text beyond Latin-1';
    throw new DOMException(`Invalid character: ${advice}`, "InvalidCharacterError");
  }
  return decode(new Uint8Array(encode(text, "latin1")), "base64");
}

export function atob(data: unknown): string {
  const digits = `${data}`.replace(/\s+/g, "").replace(/==?$/, "");
  if (/[^A-Za-z0-9+/]/.test(digits) || digits.length % 4 === 1) {
    throw new DOMException("The string to be decoded is not correctly encoded.", "InvalidCharacterError");
  }
  return decode(new Uint8Array(encode(digits, "base64")), "latin1");
}
