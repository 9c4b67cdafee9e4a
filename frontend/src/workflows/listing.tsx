// The search box, the sorting and the pages of a list of workflows. All three are kept in the address.

import type { ReactNode } from "react";
import { t } from "../shared/i18n";
import type { Component } from "../shared/openapi";
import { Button, Empty, Icon } from "../shared/ui";
import "./workflows.css";

type Listing = Omit<Component<"StartPageProps">, "rows"> &
  Partial<Pick<Component<"WorkflowsPageProps">, "sort">>;

function addressWith(changes: Record<string, string>): string {
  return `?${new URLSearchParams({ ...Object.fromEntries(new URLSearchParams(location.search)), ...changes })}`;
}

export function SearchBox({ search, sort }: Listing) {
  return (
    <search>
      <form className="row workflows-search">
        <input
          type="search"
          name="q"
          defaultValue={search}
          aria-label={t("Name or code")}
          placeholder={t("Name or code")}
        />
        {sort && <input type="hidden" name="sort" value={sort} />}
        <Button type="submit" icon="search" label={t("Search")} />
      </form>
    </search>
  );
}

export function NoMatch() {
  return (
    <Empty icon="search_off" title={t("No workflow has that in its name or code")}>
      <a href={location.pathname}>{t("All workflows")}</a>
    </Empty>
  );
}

/** Shows a column's heading. A click sorts by `first`, and another reverses the order. */
export function SortedBy({ first, sort, children }: { first: string; sort?: string; children: ReactNode }) {
  const column = first.replace("-", "");
  const order = sort === column ? "ascending" : sort === `-${column}` ? "descending" : undefined;
  const next = order ? { ascending: `-${column}`, descending: column }[order] : first;
  return (
    <th aria-sort={order}>
      <a className="workflows-sort" href={addressWith({ sort: next, page: "1" })}>
        {children}
        {order && <Icon name={order === "ascending" ? "arrow_upward" : "arrow_downward"} />}
      </a>
    </th>
  );
}

export function PageLinks({ page, pages }: Listing) {
  if (pages <= 1) return null;
  const link = (number: number, label: string) => (
    <a className="button small" href={addressWith({ page: String(number) })}>
      {label}
    </a>
  );
  return (
    <nav className="pagination" aria-label={t("Pages")}>
      <span>{t("Page {page} of {pages}", { page, pages })}</span>
      {page > 1 && link(page - 1, t("Previous"))}
      {page < pages && link(page + 1, t("Next"))}
    </nav>
  );
}
