import { useEffect, useState } from "react";
import { api, type Paged } from "../shared/api";
import { useAction, useLoad } from "../shared/hooks";
import { t } from "../shared/i18n";
import type { Contract } from "../shared/types";
import { Button, Failure, Icon, Loading } from "../shared/ui";
import { Composer, focusBox } from "./Composer";
import { Conversations } from "./Conversations";
import { isOffline, useTranscript } from "./loading";
import { exchange, refresh, show, useChat } from "./store";
import { Templates, Welcome } from "./Templates";
import { Transcript } from "./Transcript";
import type { Agent, Template } from "./types";
import "./chat.css";

interface Props {
  contract: Contract;
  agents: Agent[];
  hasModel: boolean;
  /** Null for a member who may not add one. */
  addModelUrl: string | null;
}

export function Page({ contract, agents, hasModel, addModelUrl }: Props) {
  const open = useChat((chat) => chat.open);
  const { conversation, messages, error, showEarlier } = useTranscript();
  const templates = useLoad(
    (signal) => api.get<Paged<Template>>("prompt-template/page", { pageSize: 200 }, signal),
    [],
  );
  const [text, setText] = useState(() => new URLSearchParams(location.search).get("ask") ?? "");
  const [choosing, setChoosing] = useState(false);
  const [choice, setChoice] = useState<{ open: number | null; id: number }>();
  const sending = useAction();

  const usual = open === null ? agents[0]?.id : conversation?.agentDefId;
  const agent = agents.find(({ id }) => id === (choice?.open === open ? choice.id : usual));
  const running = messages.findLast((message) => message.status === "RUNNING");
  const title = open === null ? t("New conversation") : conversation?.title;
  useEffect(() => {
    if (!choosing) focusBox();
  }, [choosing]);

  const send = (content: string) =>
    sending.run(async () => {
      const body = { content, conversationId: open, agentDefId: agent?.id };
      const id = await exchange("send-stream", body, content.trim());
      setText((now) => (now === content ? "" : now));
      setChoice(agent && { open: id, id: agent.id });
      if (useChat.getState().open === open) show(id, "replaceState");
    });
  const stop = () => sending.run(() => api.post("assistant/stop", { messageId: running?.id }).then(refresh));
  const insert = (content: string) => {
    setText((now) => (now.trim() ? `${now}\n${content}` : content));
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
            onChange={(event) => setChoice({ open, id: Number(event.target.value) })}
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
          <Failure error={sending.error} onDismiss={sending.dismiss} />
          <Composer
            text={text}
            onChange={setText}
            busy={sending.busy}
            onSend={() => send(text)}
            onStop={running && stop}
            onTemplates={() => setChoosing(true)}
          />
        </div>
      </div>
      {choosing && <Templates templates={templates} onChoose={insert} onClose={() => setChoosing(false)} />}
    </div>
  );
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
