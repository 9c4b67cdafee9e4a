import { useEffect, useLayoutEffect, useState } from "react";
import { api } from "../shared/api";
import { useAction, useLoad } from "../shared/hooks";
import { t } from "../shared/i18n";
import type { Component } from "../shared/openapi";
import { Button, Failure, Icon, Loading } from "../shared/ui";
import { Composer, focusBox } from "./Composer";
import { Conversations } from "./Conversations";
import { isOffline, useTranscript } from "./loading";
import { addToBox, changeBox, useBox } from "./messageBox";
import { refresh, useChat } from "./store";
import { Templates, Welcome } from "./Templates";
import { Transcript } from "./Transcript";
import { loadTabEntries } from "./tabStorage";
import "./chat.css";

export function Page({ contract, agents, memberId, hasModel, addModelUrl }: Component<"ChatPageProps">) {
  // Before the first paint, so that nothing is typed over what was kept.
  useLayoutEffect(() => {
    loadTabEntries(memberId);
    takeAskedText();
  }, [memberId]);
  const open = useChat((chat) => chat.open);
  const { conversation, messages, error, showEarlier } = useTranscript();
  const templates = useLoad((signal) => api.get("prompt-template/page", { pageSize: 200 }, signal), []);
  const box = useBox(open);
  const [choosing, setChoosing] = useState(false);
  const stopping = useAction();

  const usual = open === null ? agents[0]?.id : conversation?.agentDefId;
  const agent = agents.find(({ id }) => id === box.agentId) ?? agents.find(({ id }) => id === usual);
  const running = messages.findLast((message) => message.status === "RUNNING");
  const title = open === null ? t("New conversation") : conversation?.title;
  useEffect(() => {
    if (!choosing) focusBox();
  }, [choosing]);

  const send = (content: string) => box.send(content, agent?.id);
  const stop = () =>
    running && stopping.run(() => api.post("assistant/stop", { messageId: running.id }).then(refresh));
  const insert = (content: string) => {
    addToBox(open, content);
    setChoosing(false);
    focusBox();
  };

  return (
    <div className="chat">
      <Conversations />
      <div className="chat-main">
        <header className="chat-head">
          <Button className="quiet" icon="forum" label={t("Conversations")} popoverTarget="chat-list" />
          <h1>{title}</h1>
          <select
            aria-label={t("Agent")}
            value={agent?.id ?? ""}
            onChange={(event) => changeBox(open, { agentId: Number(event.target.value) })}
          >
            {!agent && <option value="">{t("Choose an agent")}</option>}
            {agents.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </select>
        </header>
        {messages.length ? (
          <Transcript
            key={open}
            {...{ messages, contract, showEarlier }}
            onSend={running ? undefined : send}
          />
        ) : (
          <div className="chat-scroll">
            {open === null || conversation ? (
              <Welcome agent={agent} templates={templates.data?.list ?? []} onChoose={insert} />
            ) : (
              !error && <Loading />
            )}
          </div>
        )}
        <div className="chat-column chat-foot">
          {!hasModel && <NoModel addUrl={addModelUrl} />}
          {isOffline(error) ? (
            <p className="message warning chat-notice" role="status">
              <Icon name="cloud_off" />
              {t("The connection is lost. Trying again…")}
            </p>
          ) : (
            <Failure error={error} onRetry={refresh} />
          )}
          <Failure error={box.error} onDismiss={box.dismiss} />
          {running && <Failure error={stopping.error} onDismiss={stopping.dismiss} />}
          <Composer
            text={box.text}
            onChange={(text) => changeBox(open, { text })}
            busy={box.busy}
            onSend={() => send(box.text)}
            onStop={running && stop}
            onTemplates={() => setChoosing(true)}
          />
        </div>
      </div>
      {choosing && <Templates templates={templates} onChoose={insert} onClose={() => setChoosing(false)} />}
    </div>
  );
}

/** Moves `?ask=` from the address into the box, so that a reload doesn't bring it back. */
function takeAskedText() {
  const asked = new URLSearchParams(location.search).get("ask");
  if (!asked) return;
  addToBox(useChat.getState().open, asked);
  history.replaceState(null, "", location.pathname);
}

function NoModel({ addUrl }: { addUrl: string | null }) {
  return (
    <div className="message warning chat-notice">
      <Icon name="neurology" />
      <span>
        {addUrl
          ? t("The assistant needs a model, and none is enabled. Any OpenAI-compatible server will do.")
          : t("The assistant needs a model. Ask an administrator to add one in the admin, under Models.")}
      </span>
      {addUrl && (
        <a className="button small" href={addUrl}>
          {t("Add a model")}
        </a>
      )}
    </div>
  );
}
