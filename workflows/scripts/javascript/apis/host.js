// Gives the function by which the other files here call those of __init__.py, and hides it from the script.
() => {
  const { callPython } = globalThis;
  const { parse, stringify } = JSON;
  delete globalThis.callPython;
  return (...request) => {
    const [value, error] = parse(callPython(stringify(request)));
    if (error) throw new globalThis[error](value);
    return value;
  };
};
