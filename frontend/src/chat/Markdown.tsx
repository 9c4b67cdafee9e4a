import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { t } from "../shared/i18n";

// The library shows HTML as text, and empties the address of a link that would run a script.
const components: Components = {
  a: ({ href, id, children }) => <Link {...{ href, id }}>{children}</Link>,
  // Loading an image would send whatever the model put in its address to whoever it names.
  img: ({ src, alt }) => <Link href={src}>{t("Image, not loaded: {name}", { name: alt || src || "" })}</Link>,
  table: ({ children }) => (
    <div className="table">
      <table>{children}</table>
    </div>
  ),
};

function Link({ href, id, children }: { href?: string; id?: string; children: ReactNode }) {
  if (!href) return children;
  return (
    <a href={href} id={id} title={href} target={href.startsWith("#") ? undefined : "_blank"} rel="noreferrer">
      {children}
    </a>
  );
}

export const Markdown = memo(({ text }: { text: string }) => (
  <div className="chat-markdown">
    <ReactMarkdown remarkPlugins={[remarkGfm]} components={components}>
      {text}
    </ReactMarkdown>
  </div>
));
