// URL and URLSearchParams.
(host) => {
  const text = (value) => `${value}`.toWellFormed();
  const escape = (value) =>
    encodeURIComponent(value).replace(/[!'()~]|%20/g, (found) =>
      found == "%20" ? "+" : `%${found.charCodeAt(0).toString(16).toUpperCase()}`,
    );
  // How a URL and its searchParams keep each other up to date.
  let follow, takeChange;

  class URLSearchParams {
    #pairs;
    #changed = false;

    static {
      follow = (params, search) => {
        params.#pairs = host("parseQuery", search.slice(1));
        params.#changed = false;
      };
      takeChange = (params) => params.#changed && !(params.#changed = false);
    }
    constructor(init = "") {
      if (Object(init) !== init) this.#pairs = host("parseQuery", text(init).replace(/^\?/, ""));
      else {
        this.#pairs = Array.from(init[Symbol.iterator] ? init : Object.entries(init), (pair) => {
          if (Object(pair) !== pair || (pair = [...pair]).length != 2) {
            throw new TypeError("Each entry of URLSearchParams must be a [name, value] pair");
          }
          return pair.map(text);
        });
      }
    }
    #replace(pairs) {
      this.#pairs = pairs;
      this.#changed = true;
    }
    #matcher(name, value) {
      [name, value] = [text(name), value === undefined ? value : text(value)];
      return (pair) => pair[0] == name && (value === undefined || pair[1] == value);
    }
    get size() {
      return this.#pairs.length;
    }
    append(name, value) {
      this.#pairs.push([text(name), text(value)]);
      this.#changed = true;
    }
    delete(name, value) {
      const matches = this.#matcher(name, value);
      this.#replace(this.#pairs.filter((pair) => !matches(pair)));
    }
    get(name) {
      return this.#pairs.find(this.#matcher(name))?.[1] ?? null;
    }
    getAll(name) {
      return this.#pairs.filter(this.#matcher(name)).map((pair) => pair[1]);
    }
    has(name, value) {
      return this.#pairs.some(this.#matcher(name, value));
    }
    set(name, value) {
      const first = this.#pairs.findIndex(this.#matcher(name));
      if (first < 0) return this.append(name, value);
      this.delete(name);
      this.#pairs.splice(first, 0, [text(name), text(value)]);
    }
    sort() {
      this.#replace(this.#pairs.toSorted(([left], [right]) => (left < right ? -1 : left > right ? 1 : 0)));
    }
    *entries() {
      for (let index = 0; index < this.#pairs.length; index++) yield [...this.#pairs[index]];
    }
    keys() {
      return this.entries().map((pair) => pair[0]);
    }
    values() {
      return this.entries().map((pair) => pair[1]);
    }
    forEach(callback, self) {
      for (const [name, value] of this) callback.call(self, value, name, this);
    }
    toString() {
      return this.#pairs.map((pair) => pair.map(escape).join("=")).join("&");
    }
    [Symbol.iterator]() {
      return this.entries();
    }
    get [Symbol.toStringTag]() {
      return "URLSearchParams";
    }
  }

  class URL {
    #parts;
    #params;

    static {
      for (const name of "href protocol username password host hostname port pathname search hash".split(" ")) {
        Object.defineProperty(this.prototype, name, {
          enumerable: true,
          get() {
            return this.#current()[name];
          },
          set(value) {
            value = text(value);
            this.#parts = name == "href" ? host("parseUrl", value, null) : host("setUrlPart", this.href, name, value);
            if (this.#params && (name == "href" || name == "search")) follow(this.#params, this.#parts.search);
          },
        });
      }
    }
    constructor(address, base) {
      this.#parts = host("parseUrl", text(address), base === undefined ? null : text(base));
    }
    static parse(address, base) {
      try {
        return new URL(address, base);
      } catch (error) {
        if (error instanceof TypeError) return null;
        throw error;
      }
    }
    static canParse(address, base) {
      return URL.parse(address, base) !== null;
    }
    // The query is written when the URL is next read, so that a loop of appends takes linear time.
    #current() {
      if (this.#params && takeChange(this.#params)) {
        this.#parts = host("setUrlPart", this.#parts.href, "search", `${this.#params}`);
      }
      return this.#parts;
    }
    get origin() {
      return this.#parts.origin;
    }
    get searchParams() {
      return (this.#params ??= new URLSearchParams(this.search));
    }
    toString() {
      return this.href;
    }
    toJSON() {
      return this.href;
    }
  }

  Object.assign(globalThis, { URL, URLSearchParams });
};
