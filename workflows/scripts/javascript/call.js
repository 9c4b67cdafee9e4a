// Compiled for every call, so it encodes plain results only and leaves all else to finish.js.
{
  // The engine's locale methods ignore their arguments. A script that names one gets those of apis/intl.js.
  const date = Date.prototype, text = String.prototype;
  date.toLocaleString = date.toLocaleDateString = date.toLocaleTimeString = Number.prototype.toLocaleString =
    text.localeCompare = text.toLocaleUpperCase = text.toLocaleLowerCase = Object.prototype.toLocaleString =
      () => { throw TypeError("Write the name of this toLocale or localeCompare method out in the code"); };
}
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
