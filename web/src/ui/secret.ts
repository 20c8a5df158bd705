/** Spread on an element that shows a credential. Either mark has it recorded as an empty box of its size. */
export const SECRET = { "data-pilothouse-secret": "", "data-aa-secret": "" };
