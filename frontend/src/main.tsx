import { type ComponentType, StrictMode } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import { Boundary } from "./shared/Boundary";
import { t } from "./shared/i18n";
import { parse } from "./shared/json";
import { Failure } from "./shared/ui";
import "./shared/shared.css";

// A folder with a Page.tsx is a page. Django says which one to mount, and with what.
const pages = import.meta.glob<ComponentType<object>>("./*/Page.tsx", { import: "Page" });
const root = document.getElementById("app");
const load = pages[`./${root?.dataset.page}/Page.tsx`];

/**
 * Stands in for a page whose code did not arrive. A browser asks for a module only once, so it takes a
 * reload.
 */
function NotLoaded() {
  const error = new Error(t("The server cannot be reached. Check the connection, and try again."));
  return <Failure error={error} onRetry={() => location.reload()} />;
}

load?.()
  .catch((cause) => {
    console.warn(cause);
    return NotLoaded;
  })
  .then((Page) => {
    const props = parse(root?.dataset.props ?? "{}") as object;
    // This also runs the page's effects before it is painted. Until they have run, it hears no keys and no store.
    flushSync(() =>
      createRoot(root as HTMLElement).render(
        <StrictMode>
          <Boundary>
            <Page {...props} />
          </Boundary>
        </StrictMode>,
      ),
    );
  });
