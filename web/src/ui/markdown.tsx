/// <reference types="remark-parse" />
import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components, type Options } from "react-markdown";
import remarkBreaks from "remark-breaks";
import remarkGfm from "remark-gfm";
import { Media } from "./media";

// Parsing grows faster than the text, so longer ones show as they were written.
const MOST_PARSED = 20_000;
// So does the parser's stack with each level of quotes or lists.
const DEEP_NESTING = /^(?:[ \t]*(?:>|[-*+] |\d+[.)] )){20}|[[*_]{80}/m;

// Answers may hold <tags>, whose lines would run together, and a link definition would vanish from view.
const READ_AS_TEXT = { disable: { null: ["htmlFlow", "htmlText", "definition"] } };

const PLUGINS: Options["remarkPlugins"] = [
  [remarkGfm, { singleTilde: false }],
  remarkBreaks,
  function () {
    this.data().micromarkExtensions?.push(READ_AS_TEXT);
  },
];

// A model's headings must not join the page's outline.
const Heading = ({ children }: { children?: ReactNode }) => <p className="font-semibold">{children}</p>;

const COMPONENTS: Components = {
  h1: Heading,
  h2: Heading,
  h3: Heading,
  h4: Heading,
  h5: Heading,
  h6: Heading,
  table: ({ children }) => (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll a wide table
    <div tabIndex={0} data-pans className="overflow-x-auto">
      <table>{children}</table>
    </div>
  ),
  input: ({ checked }) => (checked ? "☑" : "☐"),
  img: ({ src, alt }) => <Media kind="image" url={src} name={alt} />,
  a: ({ href = "", children }) =>
    /^(https?|mailto):/i.test(href) ? (
      <a href={href} title={href} target="_blank" rel="noreferrer" className="link">
        {children}
      </a>
    ) : (
      children
    ),
};

// The link and image components above decide which addresses are safe.
const keepUrl = (url: string) => url;

export const PlainText = ({ text }: { text: string }) => (
  <p dir="auto" className="prose whitespace-pre-wrap">
    {text}
  </p>
);

/** Markdown from a model. Raw HTML in it shows as text. */
export const Markdown = memo(function Markdown({ text }: { text: string }) {
  if (text.length > MOST_PARSED || DEEP_NESTING.test(text)) return <PlainText text={text} />;
  return (
    <div className="prose">
      <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS} urlTransform={keepUrl}>
        {text}
      </ReactMarkdown>
    </div>
  );
});
