import { type ComponentType, StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { Boundary } from "./shared/Boundary";
import { parse } from "./shared/json";
import "./shared/shared.css";

// A folder with a Page.tsx is a page. Django says which one to mount, and with what.
const pages = import.meta.glob<ComponentType<object>>("./*/Page.tsx", { import: "Page" });
const root = document.getElementById("app");
const load = pages[`./${root?.dataset.page}/Page.tsx`];

load?.().then((Page) => {
  const props = parse(root?.dataset.props ?? "{}") as object;
  createRoot(root as HTMLElement).render(
    <StrictMode>
      <Boundary>
        <Page {...props} />
      </Boundary>
    </StrictMode>,
  );
});
