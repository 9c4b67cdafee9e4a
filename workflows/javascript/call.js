// Compiled for every call, so it encodes plain results only and leaves all else to finish.js.
(source, state) => {
  let result;
  try {
    result = (0, eval)(JSON.parse(source))(state) ?? null;
  } catch (thrown) {
    return { thrown };
  }
  try {
    return JSON.stringify(result, function (key, value) {
      const type = typeof value;
      if (type == "number" ? Math.abs(value) < 2 ** 53 : type == "string" || type == "boolean") return value;
      if (value === null ? this[key] === null : value.constructor == Object || Array.isArray(value)) return value;
      throw key;
    });
  } catch {
    return { result };
  }
};
