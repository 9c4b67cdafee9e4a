import { type MouseEvent, useRef, useState } from "react";
import { api } from "../shared/api";
import { useAction, useLoad } from "../shared/hooks";
import { t } from "../shared/i18n";
import type { Conversation } from "../shared/types";
import { Button, Dialog, Failure } from "../shared/ui";
import { focusBox } from "./Composer";
import { firstPages, isOffline } from "./loading";
import { dropBox } from "./messageBox";
import { addressOf, refresh, show, useChat } from "./store";

/** Lists the member's conversations: beside the chat where there is room, and else in a drawer. */
export function Conversations() {
  const open = useChat((chat) => chat.open);
  const revision = useChat((chat) => chat.revision);
  const drawer = useRef<HTMLElement>(null);
  const [keyword, setKeyword] = useState("");
  const [pages, setPages] = useState(1);
  const [asking, setAsking] = useState<{ Question: typeof Rename; about: Conversation }>();
  const pinning = useAction();
  const { data, error, reload } = useLoad(
    (signal) =>
      firstPages(pages, (page) => api.get("assistant/conversation/page", { keyword, ...page }, signal)),
    [keyword, pages, revision],
  );

  function go(event: MouseEvent, id: number | null) {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    drawer.current?.hidePopover();
    show(id);
    if (id === null) focusBox();
  }

  const pin = ({ id, pinned }: Conversation) =>
    pinning.run(() => api.put("assistant/conversation/update-pinned", { id, pinned: !pinned }).then(refresh));

  const entry = (each: Conversation) => (
    <li key={each.id}>
      <a
        href={addressOf(each.id)}
        title={each.title}
        aria-current={each.id === open ? "page" : undefined}
        onClick={(event) => go(event, each.id)}
      >
        {each.title || t("New conversation")}
      </a>
      <Button
        className="small quiet"
        icon={each.pinned ? "keep_off" : "keep"}
        label={each.pinned ? t("Unpin") : t("Pin")}
        onClick={() => pin(each)}
      />
      <Button
        className="small quiet"
        icon="edit"
        label={t("Rename")}
        onClick={() => setAsking({ Question: Rename, about: each })}
      />
      <Button
        className="small quiet"
        icon="delete"
        label={t("Delete")}
        onClick={() => setAsking({ Question: Delete, about: each })}
      />
    </li>
  );

  const group = (title: string, pinned: boolean) => {
    const members = data?.list.filter((each) => each.pinned === pinned) ?? [];
    return (
      members.length > 0 && (
        <>
          <h2>{title}</h2>
          <ul aria-label={title}>{members.map(entry)}</ul>
        </>
      )
    );
  };

  return (
    <>
      <nav ref={drawer} className="chat-list" id="chat-list" popover="auto" aria-label={t("Conversations")}>
        <Button icon="edit_square" onClick={(event) => go(event, null)}>
          {t("New conversation")}
        </Button>
        <input
          type="search"
          aria-label={t("Search conversations")}
          placeholder={t("Search conversations")}
          value={keyword}
          onChange={(event) => setKeyword(event.target.value)}
        />
        {/* An open conversation reports a lost connection itself, and retries for both. */}
        {!(open && isOffline(error)) && <Failure error={error} onRetry={reload} />}
        <Failure error={pinning.error} onDismiss={pinning.dismiss} />
        <div className="chat-entries">
          {group(t("Pinned conversations"), true)}
          {group(t("Recent"), false)}
          {data?.list.length === 0 && (
            <p className="help">
              {keyword
                ? t("No title has these words.")
                : t("Send a message to begin a conversation. Only you can read it.")}
            </p>
          )}
          {data?.more && (
            <Button className="small quiet" onClick={() => setPages(pages + 1)}>
              {t("Show older conversations")}
            </Button>
          )}
        </div>
      </nav>
      {asking && <asking.Question about={asking.about} onClose={() => setAsking(undefined)} />}
    </>
  );
}

interface Asked {
  about: Conversation;
  onClose: () => void;
}

function Rename({ about, onClose }: Asked) {
  const [title, setTitle] = useState(about.title);
  const { run, busy, error } = useAction();
  const save = () =>
    run(() =>
      api.put("assistant/conversation/update-title", { id: about.id, title }).then(refresh).then(onClose),
    );
  const footer = (
    <Button type="submit" form="chat-rename" className="primary" disabled={busy}>
      {t("Rename")}
    </Button>
  );
  return (
    <Dialog title={t("Rename the conversation")} onClose={onClose} footer={footer}>
      <form id="chat-rename" className="field" action={save}>
        <label htmlFor="chat-title">{t("Title")}</label>
        <input
          id="chat-title"
          ref={(input) => input?.setAttribute("autofocus", "")}
          required
          value={title}
          onChange={(event) => setTitle(event.target.value)}
        />
      </form>
      <Failure error={error} />
    </Dialog>
  );
}

function Delete({ about, onClose }: Asked) {
  const { run, busy, error } = useAction();
  const remove = () =>
    run(async () => {
      await api.delete("assistant/conversation/delete", { id: about.id });
      dropBox(about.id);
      if (useChat.getState().open === about.id) show(null, "replaceState");
      refresh();
      onClose();
    });
  const footer = (
    <>
      <Button onClick={onClose}>{t("Cancel")}</Button>
      <Button className="danger" disabled={busy} onClick={remove}>
        {t("Delete")}
      </Button>
    </>
  );
  return (
    <Dialog title={t("Delete the conversation?")} onClose={onClose} footer={footer}>
      <strong>{about.title}</strong>
      <p>{t("Its messages cannot be brought back. Its drafts and runs stay.")}</p>
      <Failure error={error} />
    </Dialog>
  );
}
