// Takes what call.js left, and gives the result's JSON or else `{ failure }`, the JSON of what went wrong.
(outcome, maxDepth) => {
  const fail = (failure) => ({ failure: JSON.stringify(failure) });
  const ancestors = [];
  const keys = [];
  let refusal;

  const refuse = (kind, what) => {
    refusal = { kind, what, path: keys.slice(1).map((key) => (typeof key == "string" ? key.slice(0, 80) : key)) };
    throw refusal;
  };

  function encode(key, value) {
    while (ancestors.length && ancestors.at(-1) !== this) ancestors.pop();
    keys.length = ancestors.length;
    keys.push(Array.isArray(this) ? Number(key) : key);
    switch (typeof value) {
      case "bigint":
        return JSON.rawJSON(String(value));
      case "number":
        if (!Number.isFinite(value)) refuse("value", String(value));
        // Written in full, a large float would be read back as an exact integer.
        return Math.abs(value) < 2 ** 53 ? value : JSON.rawJSON(value.toExponential());
      case "function":
      case "symbol":
        return refuse("type", typeof value);
      case "object": {
        if (value === null) return this[key] instanceof Date ? refuse("value", "Invalid Date") : null;
        const type = Object.prototype.toString.call(value).slice("[object ".length, -1);
        if (type != "Object" && type != "Array") refuse("type", type);
        if (ancestors.includes(value)) refuse("cycle");
        if (ancestors.push(value) > maxDepth) refuse("depth");
      }
    }
    return value;
  }

  function describe(thrown) {
    // With no room left for an error object, the engine throws null.
    if (thrown === null) return { kind: "null" };
    if (!(thrown instanceof Error)) {
      const text = typeof thrown == "object" ? JSON.stringify(thrown) : String(thrown);
      return { kind: "thrown", what: text.slice(0, 2000), stack: "" };
    }
    if (thrown.name == "InternalError" && /out of memory|string too long|^Invalid error message/.test(thrown.message)) {
      return { kind: "memory" };
    }
    return { kind: "thrown", what: String(thrown).slice(0, 2000), stack: String(thrown.stack).slice(0, 2000) };
  }

  if ("thrown" in outcome) return fail(describe(outcome.thrown));
  try {
    return JSON.stringify(outcome.result, encode) ?? "null";
  } catch (thrown) {
    return fail(refusal ?? describe(thrown));
  }
};
