// Intl's DateTimeFormat, NumberFormat and Collator, and the methods that are defined by them.
(host) => {
  const SORT_KEY_BYTES = 16 << 20;
  const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
  const define = (target, methods) => {
    for (const name in methods) {
      Object.defineProperty(target, name, { value: methods[name], writable: true, configurable: true });
    }
  };
  const unsupported = (name) =>
    function () {
      throw new TypeError(`${name} is not available in scripts`);
    };

  // The two arguments that every one of them takes, as one text.
  function request(locales = [], options = {}) {
    if (options === null) throw new TypeError("The options are null. Give an object, or leave them out");
    const plain = {};
    for (const name in options) {
      const value = options[name];
      if (value !== undefined) plain[name] = !value || value === true ? value : `${value}`;
      if (Number.isNaN(value)) throw new RangeError(`${name} is NaN`);
    }
    return JSON.stringify([typeof locales == "string" ? [locales] : Array.from(locales), plain]);
  }

  // A sort gives the same arguments for each of its comparisons.
  let last = { entries: [], asked: request() };
  function repeatedRequest(locales, options) {
    let index = 0;
    let same = locales === last.locales && typeof locales != "object" && options !== null;
    for (const name in options) same &&= last.entries[index++] === name && last.entries[index++] === options[name];
    if (!same || index != last.entries.length) {
      last = { locales, asked: request(locales, options), entries: [] };
      for (const name in options) last.entries.push(name, options[name]);
    }
    return last.asked;
  }

  function timeOf(date = Date.now()) {
    const time = new Date(+date).getTime();
    if (Number.isNaN(time)) throw new RangeError("Invalid time value");
    return time;
  }

  // Text keeps all its digits, as the amount of a DECIMAL column needs.
  function digitsOf(value) {
    if (typeof value == "bigint") return String(value);
    const number = Number(value);
    if (typeof value == "string" && number && isFinite(number) && DECIMAL.test(value.trim())) return value.trim();
    return Object.is(number, -0) ? "-0" : String(number);
  }

  // A sort compares each text many times, so Python is asked only once for its key.
  const sortKeys = new Map();
  let room = SORT_KEY_BYTES;
  function compare(asked, left, right) {
    if (room < 0) {
      sortKeys.clear();
      room = SORT_KEY_BYTES;
    }
    let keys = sortKeys.get(asked);
    if (!keys) sortKeys.set(asked, (keys = new Map()));
    const first = keys.get(left) ?? addSortKey(keys, asked, left);
    const second = keys.get(right) ?? addSortKey(keys, asked, right);
    return first < second ? -1 : first > second ? 1 : 0;
  }
  function addSortKey(keys, asked, text) {
    const key = host("sortKey", asked, text);
    keys.set(text, key);
    room -= 100 + text.length + key.length;
    return key;
  }

  // They may be called without `new`, and their methods without `this`, as in `amounts.map(euros.format)`.
  const service = (resolve, methodsFor) =>
    function Service(locales, options) {
      const asked = request(locales, options);
      const resolved = host(resolve, asked);
      const instance = Object.create(Service.prototype);
      define(instance, { ...methodsFor(asked), resolvedOptions: () => ({ ...resolved }) });
      return instance;
    };
  const ranges = { formatRange: unsupported("formatRange"), formatRangeToParts: unsupported("formatRangeToParts") };
  const Intl = {};
  define(Intl, {
    DateTimeFormat: service("dateOptions", (asked) => ({
      format: (date) => host("formatDate", asked, "DateTimeFormat", timeOf(date)),
      formatToParts: (date) => host("dateParts", asked, timeOf(date)),
      ...ranges,
    })),
    NumberFormat: service("numberOptions", (asked) => ({
      format: (value) => host("formatNumber", asked, digitsOf(value)),
      formatToParts: (value) => host("numberParts", asked, digitsOf(value)),
      ...ranges,
    })),
    Collator: service("collatorOptions", (asked) => ({
      compare: (left, right) => compare(asked, `${left}`, `${right}`),
    })),
  });
  const absent = "DisplayNames DurationFormat ListFormat Locale PluralRules RelativeTimeFormat Segmenter";
  for (const name of [...absent.split(" "), "getCanonicalLocales", "supportedValuesOf"]) {
    define(Intl, { [name]: unsupported(`Intl.${name}`) });
  }
  define(globalThis, { Intl });

  // call.js took this one away, since BigInt inherits it.
  define(Object.prototype, {
    toLocaleString() {
      "use strict";
      return this.toString();
    },
  });
  for (const name of ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]) {
    define(Date.prototype, {
      [name](locales, options) {
        const time = Date.prototype.getTime.call(this);
        return Number.isNaN(time) ? "Invalid Date" : host("formatDate", request(locales, options), name, time);
      },
    });
  }
  for (const { prototype } of [Number, BigInt]) {
    define(prototype, {
      toLocaleString(locales, options) {
        return host("formatNumber", request(locales, options), digitsOf(prototype.valueOf.call(this)));
      },
    });
  }
  for (const { prototype } of [Array, Object.getPrototypeOf(Uint8Array)]) {
    define(prototype, {
      toLocaleString(locales, options) {
        return Array.from(this, (item) => (item == null ? "" : `${item.toLocaleString(locales, options)}`)).join();
      },
    });
  }
  const textOf = (value) => String.prototype.concat.call(value);
  define(String.prototype, {
    localeCompare(other, locales, options) {
      "use strict";
      return compare(repeatedRequest(locales, options), typeof this == "string" ? this : textOf(this), `${other}`);
    },
    toLocaleUpperCase(locales) {
      "use strict";
      return host("changeCase", request(locales), textOf(this), true);
    },
    toLocaleLowerCase(locales) {
      "use strict";
      return host("changeCase", request(locales), textOf(this), false);
    },
  });
};
