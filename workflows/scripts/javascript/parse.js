// The source throws before its first statement. A direct eval keeps what it hoists within this call.
(source) => {
  try {
    eval(JSON.parse(source));
  } catch (thrown) {
    return JSON.stringify({ what: thrown && String(thrown), stack: thrown?.stack ?? "" });
  }
};
