import { useId, useState } from "react";
import { api } from "../shared/api";
import { randomKey, sendOnce } from "../shared/definitions";
import { goTo, useAction } from "../shared/hooks";
import { t } from "../shared/i18n";
import { readFile, withId } from "../shared/jsonText";
import { plain } from "../shared/textSearch";
import type { Dsl, Version } from "../shared/types";
import { Button, Dialog, Failure } from "../shared/ui";

export function NewDialog({ onClose }: { onClose: () => void }) {
  const id = useId();
  const [name, setName] = useState("");
  const creating = useAction();
  const create = async () =>
    open(name, { dslVersion: "1.0", id: await freeCode(name), name: name.trim(), nodes: [], edges: [] });
  return (
    <Dialog
      title={t("New workflow")}
      onClose={onClose}
      footer={
        <>
          <Button onClick={onClose}>{t("Cancel")}</Button>
          <Button className="primary" type="submit" form={id} disabled={creating.busy || !name.trim()}>
            {t("Create")}
          </Button>
        </>
      }
    >
      <form
        id={id}
        className="field"
        onSubmit={(event) => {
          event.preventDefault();
          creating.run(create);
        }}
      >
        <label htmlFor={`${id}-name`}>{t("Name")}</label>
        <input
          id={`${id}-name`}
          data-autofocus
          maxLength={200}
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
      </form>
      <Failure error={creating.error} />
    </Dialog>
  );
}

/** A file whose code a workflow has already. */
export interface Clash {
  text: string;
  newest: Version;
}

/** The text of an import that has not succeeded. If it clashes now, that is with the draft that it made. */
let unfinished: string | undefined;

/** Opens the file as a new workflow, unless it clashes. The server gets the very text. */
export async function importFile(file: File): Promise<Clash | undefined> {
  const { text, dsl } = await readFile(file);
  const { id } = dsl;
  const newest = typeof id === "string" && id && text !== unfinished ? await newestOf(id) : undefined;
  if (newest) return { text, newest };
  unfinished = text;
  await open(text, text, id ? undefined : await freeCode(file.name.replace(/\.json$/i, "")));
  unfinished = undefined;
}

export function ClashDialog({ text, newest, onClose }: Clash & { onClose: () => void }) {
  const { name, code, version } = newest;
  const creating = useAction();
  const apart = async () => open(["apart", text], withId(text, await freeCode(code)));
  return (
    <Dialog
      title={t("This workflow exists already")}
      onClose={onClose}
      footer={
        <>
          <Button disabled={creating.busy} onClick={() => creating.run(apart)}>
            {t("Import as a separate workflow")}
          </Button>
          <Button
            className="primary"
            disabled={creating.busy}
            onClick={() => creating.run(() => open(text, text))}
          >
            {t("Import as version {version}", { version: version + 1 })}
          </Button>
        </>
      }
    >
      <p>
        {t("The file has the code {code}, as {name} does. Either way it becomes a draft.", { code, name })}
      </p>
      <Failure error={creating.error} />
    </Dialog>
  );
}

/** Makes a draft and opens it. After a lost reply, the same `request` opens the draft that was made then. */
async function open(request: unknown, dsl: Dsl | string, code?: string) {
  const id = await sendOnce(request, (idempotencyKey) =>
    api.post("workflow-def/create", { dsl, code, idempotencyKey }),
  );
  await goTo(`/designer/${id}`);
}

async function newestOf(code: string): Promise<Version | undefined> {
  return (await api.get("workflow-def/version-list", { code }))[0];
}

/** Returns an unused code, from the name's own letters if it can. A taken code would add a version. */
async function freeCode(name: string): Promise<string> {
  const stem = plain(name).match(/[a-z][a-z0-9]*(?:[^a-z0-9]+[a-z0-9]+)*/)?.[0];
  const code = stem?.replace(/[^a-z0-9]+/g, "_").slice(0, 50);
  return code && !(await newestOf(code)) ? code : `${code ?? "workflow"}_${randomKey(3)}`;
}
