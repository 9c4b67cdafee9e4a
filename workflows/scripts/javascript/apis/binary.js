// TextEncoder, TextDecoder, and as much of Node's Buffer and crypto as hashing and signing take.
(host) => {
  const utf8 = (text) => Uint8Array.fromBase64(host("encode", text.toWellFormed()));
  const decode = (encoding, bytes, fatal = false, final = true) =>
    host("decode", encoding, bytes.toBase64(), fatal, final);
  const fromLatin1 = (text) => Uint8Array.from({ length: text.length }, (_, index) => text.charCodeAt(index));
  const fromBase64 = (text) => Uint8Array.fromBase64(text.replaceAll("-", "+").replaceAll("_", "/"));
  // For each of Node's encodings, how text becomes bytes, and how bytes become text.
  const CODECS = {
    utf8: [utf8, (bytes) => decode("utf-8", bytes)[0]],
    hex: [(text) => Uint8Array.fromHex(text), (bytes) => bytes.toHex()],
    base64: [fromBase64, (bytes) => bytes.toBase64()],
    base64url: [fromBase64, (bytes) => bytes.toBase64({ alphabet: "base64url", omitPadding: true })],
    latin1: [fromLatin1, (bytes) => decode("latin-1", bytes)[0]],
    ascii: [fromLatin1, (bytes) => decode("latin-1", Uint8Array.from(bytes, (byte) => byte & 127))[0]],
  };
  function codec(encoding) {
    const name = `${encoding ?? "utf8"}`.toLowerCase().replace("utf-8", "utf8").replace("binary", "latin1");
    if (Object.hasOwn(CODECS, name)) return CODECS[name];
    throw new TypeError(`The encoding '${encoding}' is unknown. Choose from: ${Object.keys(CODECS).join(", ")}`);
  }
  function view(data, expected = "bytes") {
    if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    if (data instanceof ArrayBuffer) return new Uint8Array(data);
    throw new TypeError(`Expected ${expected}, and got ${data === null ? "null" : typeof data}`);
  }
  const bytesOf = (data, encoding) =>
    typeof data == "string" ? codec(encoding)[0](data) : view(data, "a string or bytes");

  class TextEncoder {
    get encoding() {
      return "utf-8";
    }
    encode(text = "") {
      return utf8(`${text}`);
    }
    encodeInto(text, target) {
      const bytes = this.encode(text);
      let written = Math.min(bytes.length, target.length);
      while (bytes[written] >> 6 == 2) written--;
      target.set(bytes.subarray(0, written));
      return { read: decode("utf-8", bytes.subarray(0, written))[0].length, written };
    }
  }

  const LABELS = {
    "utf-8": ["utf8"],
    "utf-16le": ["utf-16"],
    "utf-16be": [],
    "windows-1252": ["ascii", "cp1252", "iso-8859-1", "latin1", "us-ascii"],
  };
  class TextDecoder {
    #pending = new Uint8Array();
    #begun = false;

    constructor(label = "utf-8", options) {
      const asked = `${label}`.trim().toLowerCase();
      this.encoding = Object.keys(LABELS).find((name) => name == asked || LABELS[name].includes(asked));
      if (!this.encoding) throw new RangeError(`Scripts decode ${Object.keys(LABELS).join(", ")}, not '${label}'`);
      this.fatal = Boolean(options?.fatal);
      this.ignoreBOM = Boolean(options?.ignoreBOM);
    }
    decode(data = new Uint8Array(), options) {
      const stream = Boolean(options?.stream);
      const bytes = Buffer.concat([this.#pending, view(data)]);
      const keepsMark = this.ignoreBOM || this.#begun;
      [this.#pending, this.#begun] = [new Uint8Array(), this.#begun && stream];
      const [text, unread] = decode(this.encoding, bytes, this.fatal, !stream);
      this.#pending = bytes.subarray(bytes.length - unread);
      this.#begun ||= stream && text != "";
      return keepsMark ? text : text.replace(/^\ufeff/, "");
    }
  }

  class Buffer extends Uint8Array {
    static from(data, encodingOrOffset, length) {
      if (typeof data == "string") return new Buffer(bytesOf(data, encodingOrOffset).buffer);
      if (data instanceof ArrayBuffer) return new Buffer(data, encodingOrOffset, length);
      const items = data?.type == "Buffer" ? data.data : data;
      if (typeof items?.length == "number") return new Buffer(items);
      throw new TypeError("Buffer.from takes a string, bytes or an array of numbers");
    }
    static concat(pieces, length = pieces.reduce((sum, piece) => sum + piece.length, 0)) {
      const whole = new Buffer(length);
      let position = 0;
      for (const piece of pieces) {
        const fitting = view(piece).subarray(0, length - position);
        whole.set(fitting, position);
        position += fitting.length;
      }
      return whole;
    }
    static byteLength = (data, encoding) => bytesOf(data, encoding).length;
    static isBuffer = (value) => value instanceof Buffer;
    equals(other) {
      return this.toHex() == view(other).toHex();
    }
    slice(start, end) {
      return this.subarray(start, end);
    }
    toString(encoding, start = 0, end = this.length) {
      return codec(encoding)[1](this.subarray(Math.max(start, 0), Math.max(end, 0)));
    }
    toLocaleString(...all) {
      return this.toString(...all);
    }
    toJSON() {
      return { type: "Buffer", data: [...this] };
    }
  }

  function hasher(algorithm, key) {
    let pieces = [];
    const finish = () => Buffer.from(host("digest", `${algorithm}`, key, pieces), "base64");
    const open = () => {
      if (!pieces) throw new Error("digest was already called. Create another hash");
    };
    finish(); // An unknown algorithm fails on the line that names it.
    return {
      update(data, encoding) {
        open();
        pieces.push(bytesOf(data, encoding).toBase64());
        return this;
      },
      digest(encoding) {
        open();
        const bytes = finish();
        pieces = null;
        return encoding == null || encoding == "buffer" ? bytes : bytes.toString(encoding);
      },
    };
  }
  const randomBytes = (count) => Buffer.from(host("random", new Uint8Array(count).length), "base64");
  const crypto = {
    createHash: (algorithm) => hasher(algorithm, null),
    createHmac: (algorithm, key, options) => hasher(algorithm, bytesOf(key, options?.encoding).toBase64()),
    hash: (algorithm, data, encoding = "hex") => hasher(algorithm, null).update(data).digest(encoding),
    randomBytes,
    getRandomValues(target) {
      view(target).set(randomBytes(target.byteLength));
      return target;
    },
    randomUUID() {
      const bytes = randomBytes(16);
      [bytes[6], bytes[8]] = [(bytes[6] & 15) | 64, (bytes[8] & 63) | 128];
      return bytes.toHex().replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
    },
    timingSafeEqual(left, right) {
      [left, right] = [view(left), view(right)];
      if (left.length != right.length) throw new RangeError("timingSafeEqual takes bytes of equal length");
      return left.reduce((difference, byte, index) => difference | (byte ^ right[index]), 0) == 0;
    },
    get subtle() {
      throw new TypeError("crypto.subtle needs await, which scripts lack. Use crypto.createHash or createHmac");
    },
  };
  function require(name) {
    if (name == "crypto" || name == "node:crypto") return crypto;
    throw new Error(`Scripts can require only 'crypto', not '${name}'. URL, TextEncoder and Buffer are globals`);
  }

  Object.assign(globalThis, { TextEncoder, TextDecoder, Buffer, crypto, require });
};
