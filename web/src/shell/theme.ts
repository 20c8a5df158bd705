import { Monitor, Moon, Sun } from "lucide-react";
import { createStore } from "@/lib/store";

export const THEMES = [
  { value: "system", label: "System", icon: Monitor },
  { value: "light", label: "Light", icon: Sun },
  { value: "dark", label: "Dark", icon: Moon },
] as const;

export type Theme = (typeof THEMES)[number]["value"];

// theme-boot.js reads the same key before the first paint.
const STORAGE_KEY = "pilothouse.theme";
const theme = createStore<Theme>((document.documentElement.dataset.theme as Theme | undefined) ?? "system");

export const useTheme = theme.use;

export function setTheme(next: Theme): void {
  document.documentElement.dataset.theme = next;
  localStorage.setItem(STORAGE_KEY, next);
  theme.set(next);
}
