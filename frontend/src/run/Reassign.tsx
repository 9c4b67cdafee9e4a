// Handing a gate or an approval task to other people, and the record of that.
import { type SubmitEvent, useId, useState } from "react";
import { api } from "../shared/api";
import { useAction } from "../shared/hooks";
import { formatTime, t } from "../shared/i18n";
import type { OpenWait, Reassignment } from "../shared/types";
import { Button, Dialog, Failure, Icon } from "../shared/ui";

export function ReassignDialog(props: { executionId: number; wait: OpenWait; onClose: () => void }) {
  const { executionId, wait, onClose } = props;
  const [taskId, setTaskId] = useState(wait.tasks[0]?.id);
  const [names, setNames] = useState("");
  const [comment, setComment] = useState("");
  const action = useAction();
  const form = useId();
  const assignees = names.split(/[\s,，、]+/).filter(Boolean);
  const send = (event: SubmitEvent) => {
    event.preventDefault();
    action.run(async () => {
      if (taskId) await api.post("approval/reassign", { id: taskId, assignees, comment });
      else await api.post("workflow/reassign", { executionId, waitId: wait.id, assignees, comment });
      onClose();
    });
  };
  return (
    <Dialog
      title={t("Reassign “{name}”", { name: wait.nodeName })}
      onClose={onClose}
      footer={
        <>
          <Button onClick={onClose}>{t("Not now")}</Button>
          <Button className="primary" type="submit" form={form} disabled={!assignees.length || action.busy}>
            {t("Reassign")}
          </Button>
        </>
      }
    >
      <form id={form} className="stack" onSubmit={send}>
        <p>{t("Those you name are asked instead. The run keeps a record of who reassigned it.")}</p>
        {wait.tasks.length > 0 && (
          <label className="field">
            {t("In place of")}
            <select value={taskId} onChange={(event) => setTaskId(Number(event.target.value))}>
              {wait.tasks.map((task) => (
                <option key={task.id} value={task.id}>
                  {task.username}
                </option>
              ))}
            </select>
          </label>
        )}
        <label className="field">
          {t("Who is asked")}
          <input
            value={names}
            placeholder={t("User names, with commas")}
            onChange={(event) => setNames(event.target.value)}
          />
        </label>
        <label className="field">
          {t("Comment")}
          <textarea rows={2} value={comment} onChange={(event) => setComment(event.target.value)} />
        </label>
        <Failure error={action.error} />
      </form>
    </Dialog>
  );
}

export function Reassignments({ records }: { records: Reassignment[] }) {
  if (records.length === 0) return null;
  return (
    <ul className="run-note run-waits" aria-label={t("Reassignments")}>
      {records.map((each) => (
        <li key={each.id}>
          <Icon name="arrow_forward" />
          <p>
            {t("{by} reassigned “{name}” from {former} to {assignees}.", {
              by: each.by,
              name: each.nodeName,
              former: each.former.join(", ") || t("deleted members"),
              assignees: each.assignees.join(", "),
            })}{" "}
            {each.comment} <span className="help">{formatTime(each.at)}</span>
          </p>
        </li>
      ))}
    </ul>
  );
}
