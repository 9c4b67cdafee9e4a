// Each line leaves the process as it is written, so that a script that is killed keeps its log.
(room, maxLines) => {
  const { emit } = globalThis;
  const { stringify } = JSON;
  delete globalThis.emit;

  const readable = (key, value) => {
    if (value instanceof Map || value instanceof Set) return [...value];
    if (typeof value == "bigint") return JSON.rawJSON(String(value));
    if (typeof value == "number" && !Number.isFinite(value)) return String(value);
    return typeof value == "function" || value instanceof Error || value instanceof RegExp ? String(value) : value;
  };
  const show = (value) => {
    if (typeof value != "object" || value instanceof Error) return String(value);
    try {
      return stringify(value, readable);
    } catch (error) {
      return `[${error}]`;
    }
  };
  const log = (...values) => {
    if (room < 0) return;
    const line = `${values.map(show).join(" ")}`;
    if (maxLines-- == 0) room = -1;
    else {
      emit(stringify(`${line.slice(0, room)}`));
      room -= line.length;
    }
    if (room < 0) emit("null");
  };
  globalThis.console = { log, info: log, warn: log, error: log, debug: log };
};
