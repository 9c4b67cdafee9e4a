import { memo, useState } from "react";
import { t } from "../shared/i18n";
import type { Contract } from "../shared/types";
import { Button } from "../shared/ui";
import { Choices, type Preset, presetChoices, typeChoices } from "./Choices";
import type { Editor } from "./useEditor";

interface Props {
  contract: Contract;
  presets: Preset[];
  editor: Editor;
}

export const Palette = memo(function Palette({ contract, presets, editor }: Props) {
  const [isFolded, setFolded] = useState(() => window.innerWidth < 1200);
  const choices = [...typeChoices(contract, editor.add), ...presetChoices(presets, editor.add)];
  return (
    <section className={`canvas-palette ${isFolded ? "folded" : ""}`} aria-label={t("Palette")}>
      <Choices
        label={t("Search nodes")}
        choices={choices.map((choice) => ({ ...choice, dragged: choice.key }))}
      />
      <Button
        className="small quiet"
        icon={isFolded ? "left_panel_open" : "left_panel_close"}
        label={isFolded ? t("Unfold the palette") : t("Fold the palette")}
        onClick={() => setFolded(!isFolded)}
      />
    </section>
  );
});
