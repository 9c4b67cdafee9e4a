import { useState } from "react";
import { api, hasCode, isInDoubt } from "../shared/api";
import { VersionBadge } from "../shared/definitions";
import { useAction, useLoad } from "../shared/hooks";
import { formatTime, t } from "../shared/i18n";
import type { Version } from "../shared/types";
import { Button, Dialog, Failure, Loading } from "../shared/ui";
import { Diff } from "./Diff";
import { holdsWork, leaveAfter, openDraft } from "./leavePage";
import { save } from "./saving";
import { noteVersion, useDesigner } from "./store";

/** A change to a version, with the test by which the list of versions shows that it has been made. */
interface ExpectedChange {
  id: number;
  isMet: (found: Version | undefined) => boolean;
}

export function Versions() {
  const definition = useDesigner((state) => state.definition);
  const may = useDesigner((state) => state.may);
  const { code, revision, status, effective } = definition;
  const versions = useLoad(
    (signal) => api.get("workflow-def/version-list", { code }, signal),
    [revision, status, effective],
  );
  const action = useAction();
  const [news, setNews] = useState("");
  const [expected, setExpected] = useState<ExpectedChange>();
  const [compared, setCompared] = useState<Version>();
  const [ending, setEnding] = useState<Version>();
  const [restoring, setRestoring] = useState<Version>();

  /** Sends a change. If its reply is lost, the list that is read next tells whether it was made. */
  const change = (send: () => Promise<unknown>, expected?: ExpectedChange) =>
    action.run(async () => {
      setNews("");
      setExpected(expected);
      await send().finally(versions.reload);
    });
  const switchTo = (route: "set-primary" | "disable", id: number) =>
    change(
      async () => {
        const reply = await api.post(`workflow-def/${route}`, undefined, { id });
        const version = reply.effectiveVersion;
        noteVersion(id === definition.id ? reply : { effective: reply.effectiveId === definition.id });
        setNews(version ? t("New runs now use version {version}.", { version }) : t("No version runs now."));
      },
      {
        id,
        isMet: (found) => (route === "disable" ? found?.status === "DISABLED" : Boolean(found?.primaryFlag)),
      },
    );
  const remove = (id: number) =>
    change(
      () =>
        id === definition.id ? leaveAfter(() => deleteDraft(id).then(() => "/designer/")) : deleteDraft(id),
      { id, isMet: (found) => !found },
    );
  const wasMade =
    isInDoubt(action.error) &&
    versions.data &&
    expected?.isMet(versions.data.find(({ id }) => id === expected.id));
  const button = (label: string, onClick: () => void) => (
    <Button className="small" disabled={action.busy} onClick={onClick}>
      {label}
    </Button>
  );

  return (
    <div className="designer-sheet">
      <header className="row">
        <h2>{t("Versions")}</h2>
        <a className="end" href={`/runs/?workflow=${code}`}>
          {t("See its runs")}
        </a>
      </header>
      <Failure error={versions.error} onRetry={versions.reload} />
      {!wasMade && <Failure error={action.error} onDismiss={action.dismiss} />}
      {news && (
        <p className="message success" role="status">
          {news}
        </p>
      )}
      {!versions.data && !versions.error && <Loading />}
      <ul className="designer-versions">
        {versions.data?.map((each) => (
          <li
            key={each.id}
            className="card stack tight"
            aria-label={t("Version {version}", { version: each.version })}
            aria-current={each.id === definition.id}
          >
            <p className="row">
              <VersionBadge {...each} />
              {each.effective && <span className="badge primary">{t("Effective")}</span>}
              {each.primaryFlag && <span className="badge">{t("Primary")}</span>}
              {each.id === definition.id ? (
                <span className="muted end">{t("On the canvas")}</span>
              ) : (
                <a className="end" href={`/designer/${each.id}`}>
                  {t("Open this version")}
                </a>
              )}
            </p>
            <p className="help">
              {formatTime(each.updateTime)} {each.source === "AUTO" && `· ${t("Planned from a sentence")}`}
            </p>
            <div className="row">
              {button(t("Compare"), () => setCompared(each))}
              {may.includes("publish") &&
                each.status !== "DRAFT" &&
                button(t("Roll back"), () =>
                  holdsWork() ? setRestoring(each) : change(() => rollBack(each.id)),
                )}
              {may.includes("publish") && each.status === "PUBLISHED" && (
                <>
                  {!each.primaryFlag && button(t("Make primary"), () => switchTo("set-primary", each.id))}
                  {button(t("Disable"), () => setEnding(each))}
                </>
              )}
              {may.includes("delete") &&
                each.status === "DRAFT" &&
                button(t("Delete"), () => setEnding(each))}
            </div>
          </li>
        ))}
      </ul>
      <p className="help">{t("Rolling back copies a version into a new draft, which you then publish.")}</p>
      {compared && <Comparison version={compared} onClose={() => setCompared(undefined)} />}
      {restoring && <RollBack version={restoring} onClose={() => setRestoring(undefined)} />}
      {ending && (
        <Ending
          version={ending}
          onClose={() => setEnding(undefined)}
          onConfirm={() => (ending.status === "DRAFT" ? remove(ending.id) : switchTo("disable", ending.id))}
        />
      )}
    </div>
  );
}

function rollBack(id: number): Promise<void> {
  return openDraft(id, (idempotencyKey) =>
    api.post("workflow-def/rollback", undefined, { id, idempotencyKey }),
  );
}

async function deleteDraft(id: number) {
  try {
    await api.delete("workflow-def/delete", { id });
  } catch (error) {
    // It is gone already, perhaps by an attempt whose reply was lost.
    if (!hasCode(error, "WORKFLOW_DEF_NOT_FOUND")) throw error;
  }
}

/** Confirms a rollback. It asks about unsaved edits first, so that staying leaves no new draft behind. */
function RollBack({ version: { id, version }, onClose }: { version: Version; onClose: () => void }) {
  const action = useAction();
  // The page itself shows why a save failed.
  const saveFirst = async () => ((await save()) ? rollBack(id) : onClose());
  return (
    <Dialog
      title={t("Roll back to version {version}?", { version })}
      onClose={onClose}
      footer={
        <>
          <Button disabled={action.busy} onClick={onClose}>
            {t("Cancel")}
          </Button>
          <Button className="danger" disabled={action.busy} onClick={() => action.run(() => rollBack(id))}>
            {t("Discard my edits")}
          </Button>
          <Button className="primary" disabled={action.busy} onClick={() => action.run(saveFirst)}>
            {t("Save and roll back")}
          </Button>
        </>
      }
    >
      <p>{t("Rolling back opens a new draft, and the one on the canvas has edits that are not saved.")}</p>
      <Failure error={action.error} />
    </Dialog>
  );
}

function Comparison({ version: { id, version }, onClose }: { version: Version; onClose: () => void }) {
  const dsl = useDesigner((state) => state.dsl);
  const other = useLoad((signal) => api.get("workflow-def/get", { id }, signal), [id]);
  return (
    <Dialog wide title={t("Compare with version {version}", { version })} onClose={onClose}>
      <Failure error={other.error} onRetry={other.reload} />
      {other.loading && <Loading />}
      {other.data && (
        <Diff
          before={{ label: t("Version {version}", { version }), dsl: other.data.dsl }}
          after={{ label: t("On the canvas"), dsl }}
        />
      )}
    </Dialog>
  );
}

function Ending(props: { version: Version; onConfirm: () => void; onClose: () => void }) {
  const { id, version, status } = props.version;
  const losesEdits = id === useDesigner((state) => state.definition.id) && holdsWork();
  const [title, verb, effect] =
    status === "DRAFT"
      ? [
          t("Delete version {version}?", { version }),
          t("Delete"),
          t("A deleted draft cannot be brought back."),
        ]
      : [
          t("Disable version {version}?", { version }),
          t("Disable"),
          t("Its waiting runs are held, and new runs use the next published version, if there is one."),
        ];
  const confirm = () => {
    props.onClose();
    props.onConfirm();
  };
  return (
    <Dialog
      title={title}
      onClose={props.onClose}
      footer={
        <>
          <Button onClick={props.onClose}>{t("Cancel")}</Button>
          <Button className="danger" onClick={confirm}>
            {verb}
          </Button>
        </>
      }
    >
      <p>{effect}</p>
      {losesEdits && <p className="message warning">{t("Your unsaved edits go with it.")}</p>}
    </Dialog>
  );
}
