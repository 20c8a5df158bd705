const MARKDOWN_MARKS = /\*\*|`+|^#{1,6} |(?:\| ?:?-{2,}:? ?)+\|/g;
const UI_BLOCKS = /```ui\b[\s\S]*?(?:```|$)|^\s*\{\s*"ui"[\s\S]*/gi;
const RELEASE_DATE = /[-@]20\d\d-?\d\d-?\d\d$/;

/** A line of the list has no room to render Markdown, and its marks and UI blocks are only noise there. */
export const withoutMarks = (preview: string | null): string =>
  preview?.replace(UI_BLOCKS, " [generative UI] ").replace(MARKDOWN_MARKS, "") ?? "";

export const withoutDate = (model: string): string => model.replace(RELEASE_DATE, "");
