const MARKDOWN_MARKS = /\*\*|`+|^#{1,6} |(?:\| ?:?-{2,}:? ?)+\|/g;
const RELEASE_DATE = /[-@]20\d\d-?\d\d-?\d\d$/;

/** A line of the list has no room to render Markdown, and its marks are only noise there. */
export const withoutMarks = (preview: string | null): string => preview?.replace(MARKDOWN_MARKS, "") ?? "";

export const withoutDate = (model: string): string => model.replace(RELEASE_DATE, "");
