import { type ReactNode, useRef } from "react";
import { Button } from "./ui";

export function FileButton(props: { className?: string; onFile: (file: File) => void; children: ReactNode }) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button className={props.className} icon="upload" onClick={() => input.current?.click()}>
        {props.children}
      </Button>
      <input
        ref={input}
        type="file"
        accept=".json,application/json"
        hidden
        onChange={({ target }) => {
          const file = target.files?.[0];
          // Cleared, so that the same file can be chosen again once it is corrected.
          target.value = "";
          if (file) props.onFile(file);
        }}
      />
    </>
  );
}
