import { memo, useDeferredValue, useEffect, useRef } from "react";
import { Boundary } from "../shared/Boundary";
import { Rounds } from "../shared/findings";
import { t } from "../shared/i18n";
import type { Contract, Message, Reference } from "../shared/types";
import { Button, Icon, WithCode } from "../shared/ui";
import { DraftCard } from "./DraftCard";
import { Markdown } from "./Markdown";
import { GateCard, RunCard, RunEnding } from "./RunCards";

interface Props {
  contract: Contract;
  messages: Message[];
  showEarlier?: () => void;
  onSend?: (text: string) => void;
}

export function Transcript({ messages, showEarlier, onSend, contract }: Props) {
  const [question, last] = [messages.at(-2), messages.at(-1)];
  const scroller = useEndInView(last?.id);
  const lastOfRun = new Map(messages.map((each) => [each.executionId, each.id]));
  // A run is retried from its own page. Sending its message again would start another.
  const unanswered = last?.status === "FAILURE" && !last.executionId && question?.role === "USER";
  return (
    <div className="chat-scroll" ref={scroller}>
      <div className="chat-column chat-log" role="log" aria-label={t("Messages")}>
        {showEarlier && (
          <Button className="small quiet" onClick={showEarlier}>
            {t("Show earlier messages")}
          </Button>
        )}
        {messages.map((message) =>
          message.role === "USER" ? (
            <p key={message.id} className="prose chat-question">
              {message.content}
            </p>
          ) : (
            <Boundary key={message.id}>
              <Reply
                message={message}
                withRun={lastOfRun.get(message.executionId) === message.id}
                contract={contract}
              />
            </Boundary>
          ),
        )}
        {onSend && (
          <div className="row chat-next">
            {unanswered && (
              <Button className="small" icon="refresh" onClick={() => onSend(question.content)}>
                {t("Send it again")}
              </Button>
            )}
            {last?.suggestions.map((text) => (
              <Button key={text} className="small" onClick={() => onSend(text)}>
                {text}
              </Button>
            ))}
          </div>
        )}
      </div>
    </div>
  );
}

/** Follows the end as it grows, until the reader scrolls up or unfolds something. A new message resumes that. */
function useEndInView(lastId: number | undefined) {
  const scroller = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const box = scroller.current;
    if (!box?.firstElementChild || !lastId) return;
    let [following, top] = [true, box.scrollTop];
    const observer = new ResizeObserver(() => {
      // A card is read from its top, so that its headline comes before its buttons.
      const withCard = box.querySelector<HTMLElement>(".chat-reply:last-of-type:has(.chat-card)");
      const goal = withCard ? withCard.offsetTop - 16 : box.scrollHeight;
      if (following && goal > box.scrollTop) box.scrollTo(0, goal);
    });
    observer.observe(box);
    observer.observe(box.firstElementChild);
    const listening = new AbortController();
    const onScroll = () => {
      following =
        box.scrollHeight - box.scrollTop - box.clientHeight < 8 || (following && box.scrollTop >= top);
      top = box.scrollTop;
    };
    const onClick = (event: Event) => {
      following &&= !(event.target as Element).closest("summary");
    };
    box.addEventListener("scroll", onScroll, listening);
    box.addEventListener("click", onClick, listening);
    return () => {
      observer.disconnect();
      listening.abort();
    };
  }, [lastId]);
  return scroller;
}

const Reply = memo(
  ({ message, withRun, contract }: { message: Message; withRun: boolean; contract: Contract }) => {
    const { status, draft, execution, conversationId } = message;
    const running = status === "RUNNING";
    // Pieces may come faster than a long text is parsed.
    const content = useDeferredValue(message.content);
    return (
      <article className="chat-reply" aria-busy={running}>
        <span className="chat-avatar">
          <Icon name={message.executionId ? "account_tree" : "auto_awesome"} />
        </span>
        <div className="stack">
          {message.reasoning && (
            <details className="chat-fold">
              <summary>{t("Reasoning")}</summary>
              <p>{message.reasoning}</p>
            </details>
          )}
          {message.rounds && !draft && <Rounds rounds={message.rounds} />}
          {content && (draft ? <p className="prose">{content}</p> : <Markdown text={content} />)}
          {running && !execution && <span className="chat-dots" role="img" aria-label={t("Working on it")} />}
          {status === "CANCELLED" && !execution?.cancelled && (
            <p className="help">{t("This reply was stopped.")}</p>
          )}
          {status === "FAILURE" && (
            <p className="message error">
              <WithCode text={message.errorMsg ?? ""} />
            </p>
          )}
          {message.warnings.map((warning) => (
            <p key={warning} className="message warning">
              <WithCode text={warning} />
            </p>
          ))}
          {(content || running) && message.references.length > 0 && (
            <References references={message.references} />
          )}
          {draft && <DraftCard {...{ draft, conversationId, contract }} />}
          {execution?.waits.map((gate) => (
            <GateCard key={gate.id} {...{ gate, conversationId }} />
          ))}
          {execution && withRun && <RunEnding run={execution} />}
          {execution && withRun && <RunCard run={execution} />}
        </div>
      </article>
    );
  },
);

function References({ references }: { references: Reference[] }) {
  return (
    <section className="chat-references" aria-label={t("References")}>
      {references.map(({ number, title, heading, source, url, text }) => (
        <details key={number} className="chat-fold">
          <summary>
            [{number}]{" "}
            <WithCode
              text={heading.startsWith(title) ? heading : [title, heading].filter(Boolean).join(" > ")}
            />
          </summary>
          <p>
            <WithCode text={text} />
          </p>
          <p>
            {url ? (
              <a href={url} target="_blank" rel="noreferrer">
                {source}
              </a>
            ) : (
              source
            )}
          </p>
        </details>
      ))}
    </section>
  );
}
