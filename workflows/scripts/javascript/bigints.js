// JSON.parse, with the integers that a Number cannot hold as BigInt.
(text) =>
  JSON.parse(text, (key, value, { source }) =>
    typeof value == "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value,
  );
