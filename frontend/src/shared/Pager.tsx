import { useEffect } from "react";
import { t } from "./i18n";
import { formatCount } from "./status";
import { Button } from "./ui";

/** Shows page links, unless all fits on one page. From a page past the end, it turns back to the last. */
export function Pager(props: { page: number; size: number; total: number; onPage: (page: number) => void }) {
  const { page, size, total, onPage } = props;
  const last = Math.max(Math.ceil(total / size), 1);
  const isPastEnd = total > 0 && page > last;
  useEffect(() => {
    if (isPastEnd) onPage(last);
  }, [isPastEnd, last, onPage]);
  if (last === 1 && page === 1) return null;
  const turn = (icon: string, label: string, to: number) => (
    <Button
      repeats
      className="small"
      icon={icon}
      label={label}
      disabled={to === page}
      onClick={() => onPage(to)}
    />
  );
  return (
    <nav className="pagination" aria-label={t("Pages")}>
      <span>
        {t("{first}–{last} of {total}", {
          first: formatCount(Math.min((page - 1) * size + 1, total)),
          last: formatCount(Math.min(page * size, total)),
          total: formatCount(total),
        })}
      </span>
      {turn("first_page", t("First page"), 1)}
      {turn("chevron_left", t("Previous page"), Math.max(page - 1, 1))}
      {turn("chevron_right", t("Next page"), Math.min(page + 1, last))}
      {turn("last_page", t("Last page"), last)}
    </nav>
  );
}
