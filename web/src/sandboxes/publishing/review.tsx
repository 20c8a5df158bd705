import { useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { ApiError, type Schemas } from "@/api/client";
import { Button } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Actions, Form, FormError } from "@/ui/field";
import { Markdown } from "@/ui/markdown";
import { Loaded } from "@/ui/states";
import { DiffView } from "./diff-view";
import { Fields, type Mode, type Suggested } from "./fields";
import { FileList, PathFilter } from "./file-list";
import { type PreviewedFile, type Publisher, type PullRequest, previewQuery } from "./queries";

export function actionOf(mode: Mode, published: PullRequest | null): string {
  const update = published?.state === "draft" ? "Update draft PR" : "Update PR";
  return { create: "Open draft PR", update, patch: "Download patch" }[mode];
}

type Props = {
  publisher: Publisher;
  mode: Mode;
  published: PullRequest | null;
  codeSessionId?: string;
  suggested: Suggested;
  busy: boolean;
  notice: ReactNode;
  error: Error | null;
  onSend: (request: Schemas["PublishRequest"]) => Promise<unknown>;
  onPatchInstead?: () => void;
  onClose: () => void;
};

/** The files, the exact diff of those that are ticked, and the words that go with them. */
export function Review({ publisher, mode, published, codeSessionId: code_session_id, ...props }: Props) {
  const [allowlist, setAllowlist] = useState<string[]>([]);
  const [ticks, setTicks] = useState<ReadonlyMap<string, boolean>>(new Map());
  const query = useQuery(previewQuery(publisher, { allowlist, code_session_id }));
  const isTicked = (file: PreviewedFile) =>
    !!file.digest && (!!file.required || (ticks.get(file.path) ?? !file.installed));
  const ticked = query.data?.files.filter(isTicked) ?? [];

  function tick(files: PreviewedFile[], on: boolean) {
    setTicks(new Map([...ticks, ...files.map(({ path }) => [path, on] as const)]));
  }
  function send(values: FormData) {
    const files = ticked.map(({ path, digest }) => ({ path, digest: digest ?? "" }));
    props
      .onSend({ ...Object.fromEntries(values), files, code_session_id, update: mode === "update" })
      .catch((error) => {
        if (error instanceof ApiError && error.body.code?.startsWith("files_")) void query.refetch();
      });
  }
  const read = (patterns: string[]) => (`${patterns}` === `${allowlist}` ? query.refetch() : setAllowlist(patterns));
  const error = props.error ?? query.error;

  return (
    <Loaded query={query}>
      {({ files, unlisted, evidence, base_commit, base_branch }) => (
        <Form onSubmit={send}>
          <div className="grid grid-cols-[minmax(0,1fr)] gap-x-5 gap-y-3 lg:grid-cols-[24rem_minmax(0,1fr)] lg:grid-rows-[auto_1fr]">
            <div className="space-y-3">
              <FileList files={files} unlisted={unlisted} isTicked={isTicked} onTick={tick} />
              {files.some((file) => file.installed) && (
                <p className="text-sm text-muted">
                  The project’s boot wrote the files marked Install, and its Install tab publishes those. Tick one only
                  if your change is in it: the boot’s lines then go too.
                </p>
              )}
              <PathFilter busy={query.isFetching} onRead={read} />
            </div>
            <section aria-label="The diff" className="relative lg:row-span-2 lg:min-h-[60vh]">
              <div className="space-y-3 lg:absolute lg:inset-0 lg:overflow-y-auto">
                {ticked.length || !files.length ? (
                  <DiffView diff={ticked.map((file) => file.diff).join("")} />
                ) : (
                  <p className="text-muted">No file is ticked.</p>
                )}
                {evidence && <Evidence text={evidence} place={mode === "create" ? "description" : "commit message"} />}
              </div>
            </section>
            <div className="space-y-3">
              {mode === "update" && published?.base_commit === base_commit && (
                <Undone paths={published.paths.filter((path) => !ticked.some((file) => file.path === path))} />
              )}
              <Fields mode={mode} baseBranch={base_branch} suggested={props.suggested} files={ticked} />
              {error && <FormError error={error} />}
              {props.notice}
              <Actions>
                <Button onClick={props.onClose}>Cancel</Button>
                {props.onPatchInstead && (
                  <Button icon={Download} onClick={props.onPatchInstead}>
                    {actionOf("patch", published)}
                  </Button>
                )}
                <Button type="submit" variant="primary" disabled={props.busy || query.isFetching || !ticked.length}>
                  {actionOf(mode, published)}
                </Button>
              </Actions>
            </div>
          </div>
        </Form>
      )}
    </Loaded>
  );
}

function Evidence({ text, place }: { text: string; place: string }) {
  return (
    <div className="overflow-hidden rounded-md border">
      <h3 className="border-b bg-sunken px-3 py-1.5 text-sm font-medium text-soft">Added to the {place}</h3>
      <div className="p-3">
        <Markdown text={text} />
      </div>
    </div>
  );
}

function Undone({ paths }: { paths: string[] }) {
  if (!paths.length) return null;
  return (
    <Callout tone="warning" title="These go back to how they were checked out">
      <ul className="font-mono text-sm">
        {paths.map((path) => (
          <li key={path}>{path}</li>
        ))}
      </ul>
    </Callout>
  );
}
