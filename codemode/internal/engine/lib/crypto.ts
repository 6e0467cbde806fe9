import { decode, fillRandom } from "./host";

export const crypto = {
  getRandomValues<T extends ArrayBufferView>(view: T): T {
    if (!ArrayBuffer.isView(view)) throw new TypeError("getRandomValues takes a typed array");
    fillRandom(new Uint8Array(view.buffer, view.byteOffset, view.byteLength));
    return view;
  },

  randomUUID(): string {
    const bytes = new Uint8Array(16);
    fillRandom(bytes);
    bytes[6] = (bytes[6] & 0x0f) | 0x40; // version 4
    bytes[8] = (bytes[8] & 0x3f) | 0x80; // the standard variant
    return decode(bytes, "hex").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  },
};
