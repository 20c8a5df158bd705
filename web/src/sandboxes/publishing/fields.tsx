import { useState } from "react";
import { plural } from "@/lib/format";
import { Field } from "@/ui/field";
import { TextBox } from "@/ui/text-box";
import type { PreviewedFile } from "./queries";

export type Mode = "create" | "update" | "patch";
export type Suggested = { title?: string; body?: string; branch?: string };

type Props = { mode: Mode; baseBranch: string | null; suggested: Suggested; files: PreviewedFile[] };

/** The title follows the files, and the branch the title, until each is typed in. */
export function Fields({ mode, baseBranch, suggested, files }: Props) {
  const [typedTitle, setTitle] = useState(suggested.title);
  const [typedBranch, setBranch] = useState(suggested.branch);
  const [body, setBody] = useState(suggested.body ?? "");
  const title =
    typedTitle ?? `Update ${files.length === 1 ? files[0]?.path.slice(-240) : plural(files.length, "file")}`;
  const words = title.toLowerCase().match(/[a-z0-9]+/g) ?? ["changes"];
  if (mode === "update") return <TextBox label="Commit message" name="message" required />;
  return (
    <>
      <Field
        label="Title"
        name="title"
        required
        maxLength={256}
        value={title}
        onChange={({ target }) => setTitle(target.value)}
      />
      {mode === "create" && (
        <Field
          label="New branch"
          name="branch"
          required
          spellCheck={false}
          hint={baseBranch ? `The pull request is against ${baseBranch}.` : undefined}
          value={typedBranch ?? `pilothouse/${words.slice(0, 6).join("-").slice(0, 60)}`}
          onChange={({ target }) => setBranch(target.value)}
        />
      )}
      {/* A long description would push the dialog's buttons out of sight. */}
      <div className="[&_textarea]:max-h-36">
        <TextBox label="Description" name="body" value={body} onChange={({ target }) => setBody(target.value)} />
      </div>
    </>
  );
}
