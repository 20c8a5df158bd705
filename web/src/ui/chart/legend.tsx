export function Swatch({ color }: { color: string }) {
  return <span className="size-2 shrink-0 rounded-xs" style={{ background: color }} />;
}

export function Legend({ series }: { series: { name: string; color: string }[] }) {
  return (
    <ul className="flex h-4 flex-wrap gap-x-2.5 overflow-hidden text-xs text-muted">
      {series.map(({ name, color }) => (
        <li key={name} className="flex items-center gap-1">
          <Swatch color={color} />
          <span className="max-w-28 truncate">{name}</span>
        </li>
      ))}
    </ul>
  );
}
