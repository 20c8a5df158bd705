// A framed page may be denied storage.

export function recall(key: string): string | null {
  try {
    return sessionStorage.getItem(`pilothouse.${key}`);
  } catch {
    return null;
  }
}

export function remember(key: string, value: string | null): void {
  try {
    if (value === null) sessionStorage.removeItem(`pilothouse.${key}`);
    else sessionStorage.setItem(`pilothouse.${key}`, value);
  } catch {}
}
