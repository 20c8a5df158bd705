type Schema = Record<string, unknown>;

const asSchema = (value: unknown): Schema => (value && typeof value === "object" ? (value as Schema) : {});

function typeOf(schema: Schema): string {
  if (Array.isArray(schema.enum)) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (Array.isArray(schema.anyOf)) return schema.anyOf.map((option) => typeOf(asSchema(option))).join(" | ");
  if (typeof schema.$ref === "string") return schema.$ref.replace(/.*\//, "");
  if (schema.type === "array") return `list of ${typeOf(asSchema(schema.items))}`;
  return (
    [schema.type]
      .flat()
      .filter((type) => typeof type === "string")
      .join(" | ") || "any"
  );
}

/** The top level of a JSON Schema. It comes from anywhere, so no part of it is taken on trust. */
export function Parameters({ schema }: { schema: Schema }) {
  const properties = Object.entries(asSchema(schema.properties));
  const required = Array.isArray(schema.required) ? schema.required : [];
  if (!properties.length) return <p className="text-muted">None</p>;
  return (
    <ul className="divide-y rounded-md border text-sm wrap-anywhere">
      {properties.map(([name, given]) => {
        const property = asSchema(given);
        return (
          <li key={name} className="px-2.5 py-1.5">
            <code className="font-medium">{name}</code>{" "}
            <span className="text-muted">
              {typeOf(property)}
              {!required.includes(name) && ", optional"}
            </span>
            {typeof property.description === "string" && <p className="text-soft">{property.description}</p>}
          </li>
        );
      })}
    </ul>
  );
}
