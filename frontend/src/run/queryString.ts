import { useCallback, useState } from "react";

/** Keeps state in the query string, so that a reload or a link shows the same. */
export function useQueryString<Name extends string>() {
  type Values = Partial<Record<Name, string>>;
  const [values, setValues] = useState(
    () => Object.fromEntries(new URLSearchParams(location.search)) as Values,
  );
  const set = useCallback((next: Values) => {
    const search = new URLSearchParams(
      Object.entries(next).filter((entry): entry is [string, string] => Boolean(entry[1])),
    );
    history.replaceState(null, "", search.size ? `?${search}` : location.pathname);
    setValues(next);
  }, []);
  return [values, set] as const;
}
