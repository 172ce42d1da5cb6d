// Draws a description from the parser's tokens, so that no text is ever read as HTML.

import MarkdownIt, { type Token } from "markdown-it";
import { element } from "../elements";

const parser = new MarkdownIt({ html: false, linkify: true });

export function drawMarkdown(text: string): HTMLElement {
  return drawTokens(element("div", "markdown"), parser.parse(text, {}));
}

function drawTokens(root: HTMLElement, tokens: Token[]): HTMLElement {
  const open: HTMLElement[] = [];
  // A tight list hides its paragraphs.
  for (const token of tokens.filter((each) => !each.hidden)) {
    const parent = open.at(-1) ?? root;
    if (token.nesting === 1) {
      open.push(parent.appendChild(container(token)));
    } else if (token.nesting === -1) {
      open.pop();
    } else if (token.children) {
      // The children of an image are its alternative text.
      drawTokens(parent, token.children);
    } else {
      parent.append(leaf(token));
    }
  }
  return root;
}

function container(token: Token): HTMLElement {
  if (token.tag === "a") {
    const href = String(token.attrGet("href"));
    const isWeb = /^https?:\/\//i.test(href);
    return isWeb ? Object.assign(element("a", ""), { href, title: href }) : element("span", "");
  }
  if (token.tag === "ol") {
    return Object.assign(element("ol", ""), { start: Number(token.attrGet("start") ?? 1) });
  }
  // A heading in a description must not outrank the page's own.
  return document.createElement(/^h\d$/.test(token.tag) ? "h4" : token.tag);
}

function leaf({ type, content }: Token): Node | string {
  switch (type) {
    case "code_inline":
      return element("code", "", content);
    case "code_block":
    case "fence":
      return element("pre", "", element("code", "", content));
    case "hardbreak":
      return element("br", "");
    case "softbreak":
      return "\n";
    case "hr":
      return element("hr", "");
    default:
      return content;
  }
}
