import { useMutation, useQuery } from "@tanstack/react-query";
import { ApiError, api, type Schemas } from "@/api/client";
import { MOUNT_PATH } from "@/api/mount";
import { KeepKeysField, NewPasswordField } from "@/settings/account/password-fields";
import { buttonStyle } from "@/ui/button";
import { Field, Form } from "@/ui/field";
import { Loaded } from "@/ui/states";
import { type Door, Frame, ProviderButton, Submit } from "./door";

type Props = { door: Door; token: string };
type Link = Schemas["LinkSummary"];

export function Join({ door, token }: Props) {
  const query = useQuery({
    queryKey: ["link", token],
    queryFn: () => api.post("/api/session/link", { body: { token } }),
  });
  if (query.data) return <JoinForm door={door} token={token} link={query.data} />;
  if (query.error instanceof ApiError && query.error.status < 500) {
    const advice = door.hasNoMembers
      ? "The server prints a new one each time that it starts."
      : "Ask an admin for a new one.";
    return (
      <Frame
        title="This link no longer works"
        description={`It has been used, has expired or was withdrawn. ${advice}`}
      >
        <a href={MOUNT_PATH} className={buttonStyle()}>
          Go to the console
        </a>
      </Frame>
    );
  }
  return (
    <Frame title="Join">
      <Loaded query={query}>{() => null}</Loaded>
    </Frame>
  );
}

function wordsFor({ purpose, role, created_by }: Link) {
  return {
    first_admin: {
      title: "Set up this console",
      description: "You will be its first admin, and can then invite your team.",
      action: "Create the admin",
    },
    invitation: {
      title: "Join this console",
      description: `${created_by ?? "An admin"} has invited you as ${role === "admin" ? "an" : "a"} ${role}.`,
      action: "Join",
    },
    password: {
      title: "Choose a new password",
      description: "You will be signed out everywhere else.",
      action: "Set the password",
    },
  }[purpose];
}

function JoinForm({ door, token, link }: Props & { link: Link }) {
  const { title, description, action } = wordsFor(link);
  const isNew = link.purpose !== "password";
  const joining = useMutation({
    mutationFn: (values: FormData) =>
      api.post("/api/session/join", {
        body: {
          token,
          email: String(values.get("email")),
          name: String(values.get("name") ?? ""),
          password: String(values.get("password")),
          keep_keys: values.has("keep_keys"),
        },
      }),
    onSuccess: () => location.replace(MOUNT_PATH + (link.purpose === "first_admin" ? "settings/organization" : "")),
    meta: { showsOwnError: true },
  });
  return (
    <Frame title={title} description={description}>
      {isNew && <ProviderButton door={door} wish={{ next: "/", token }} />}
      {door.password && (
        <Form error={joining.error} onSubmit={joining.mutate}>
          <Field
            label="Mail address"
            name="email"
            inputMode="email"
            autoComplete="username"
            required
            defaultValue={link.email ?? ""}
            readOnly={!!link.email}
          />
          {isNew && <Field label="Name" name="name" autoComplete="name" maxLength={100} />}
          <NewPasswordField label={isNew ? "Password" : "New password"} />
          {!isNew && <KeepKeysField />}
          <Submit isBusy={joining.isPending || joining.isSuccess}>{action}</Submit>
        </Form>
      )}
    </Frame>
  );
}
