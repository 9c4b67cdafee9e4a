import { useState } from "react";
import { t } from "../shared/i18n";
import type { Agent, Template } from "../shared/types";
import { Button, Dialog, Empty, Failure, Icon } from "../shared/ui";

type Choose = (text: string) => void;

export function Welcome(props: { agent?: Agent; templates: Template[]; onChoose: Choose }) {
  const starters = props.templates.flatMap((template) => template.cases.slice(0, 2)).slice(0, 4);
  return (
    <div className="chat-column chat-welcome">
      <span className="chat-avatar">
        <Icon name="auto_awesome" />
      </span>
      <h2>{props.agent?.name ?? t("Choose an agent")}</h2>
      <p>{props.agent?.description}</p>
      <p className="muted">{t("A draft shows what it would change, and waits for you to confirm it.")}</p>
      <Cases cases={starters} onChoose={props.onChoose} />
    </div>
  );
}

function Cases({ cases, onChoose }: { cases: Template["cases"]; onChoose: Choose }) {
  return (
    <div className="tiles chat-cases">
      {cases.map(({ id, title, content, expectedIntent }) => (
        <button key={id} type="button" className="card tile" onClick={() => onChoose(content)}>
          <Icon name={expectedIntent === "BUILD" ? "account_tree" : "help"} />
          <span>
            <strong>{title}</strong>
            <span className="help">{content}</span>
          </span>
        </button>
      ))}
    </div>
  );
}

export function Templates(props: {
  templates: { data?: { list: Template[]; total: number }; error?: Error; reload: () => void };
  onChoose: Choose;
  onClose: () => void;
}) {
  const { data, error, reload } = props.templates;
  const all = data?.list ?? [];
  const [id, setId] = useState<number>();
  const chosen = all.find((each) => each.id === id) ?? all[0];
  return (
    <Dialog title={t("Templates")} onClose={props.onClose} wide={all.length > 0}>
      <Failure error={error} onRetry={reload} />
      {data?.total === 0 && (
        <Empty icon="text_snippet" title={t("No templates yet")}>
          <p>{t("A template is a message with blanks. Add one in the admin, under Prompt templates.")}</p>
        </Empty>
      )}
      {chosen && (
        <div className="chat-templates">
          <div className="chat-entries">
            {[...new Set(all.map((each) => each.category))].map((category) => (
              <section key={category}>
                {category && <h2>{category}</h2>}
                {all
                  .filter((each) => each.category === category)
                  .map((each) => (
                    <button
                      key={each.id}
                      type="button"
                      aria-current={each === chosen || undefined}
                      onClick={() => setId(each.id)}
                    >
                      {each.name}
                    </button>
                  ))}
              </section>
            ))}
            {data && data.total > all.length && (
              <p className="help">
                {t("Only the first {count} templates are listed.", { count: all.length })}
              </p>
            )}
          </div>
          <Blanks key={chosen.id} template={chosen} onChoose={props.onChoose} />
        </div>
      )}
    </Dialog>
  );
}

function Blanks({ template, onChoose }: { template: Template; onChoose: Choose }) {
  const [values, setValues] = useState(new Map<string, string>());
  const filled = template.content.replace(
    /\{\{([^{}]+)\}\}/g,
    (blank, name: string) => values.get(name.trim()) || blank,
  );
  return (
    <form className="stack" action={() => onChoose(filled)}>
      <p className="prose chat-preview">{filled}</p>
      {template.blanks.map((name, index) => (
        <div className="field" key={name}>
          <label htmlFor={`chat-blank-${index}`}>{name}</label>
          <input
            id={`chat-blank-${index}`}
            required
            value={values.get(name) ?? ""}
            onChange={(event) => setValues(new Map(values).set(name, event.target.value))}
          />
        </div>
      ))}
      <Button type="submit" className="primary end">
        {t("Use this message")}
      </Button>
      {template.cases.length > 0 && <h3>{t("Or begin with an example")}</h3>}
      <Cases cases={template.cases} onChoose={onChoose} />
    </form>
  );
}
