export function Swatch({ color }: { color: string }) {
  return <span className="size-2 shrink-0 rounded-xs" style={{ background: color }} />;
}

export function Legend({ series }: { series: { name: string; color: string }[] }) {
  return (
    <ul className="flex min-w-0 gap-x-2 text-xs text-muted">
      {series.map(({ name, color }) => (
        <li key={name} title={name} className="flex min-w-0 items-center gap-1">
          <Swatch color={color} />
          <span className="truncate">{name}</span>
        </li>
      ))}
    </ul>
  );
}
