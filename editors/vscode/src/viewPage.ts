// The page of the Script order view, and the messages that pass to and from it.

import type { Location } from "vscode-languageclient";
import type { Order } from "./protocol";

export type ToView =
  { kind: "order"; name: string; inputs: string; order: Order } | { kind: "notice"; text: string };

export type FromView = { kind: "ready" } | { kind: "open"; location: Location };

/** `assets` is the URL of the bundle's folder, and `source` what a policy must allow to reach it. */
export function viewPage(assets: string, source: string): string {
  const policy = `default-src 'none'; script-src ${source}; style-src ${source}; require-trusted-types-for 'script'`;
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<link rel="stylesheet" href="${assets}/view.css">
<title>Script order</title>
</head>
<body><script src="${assets}/view.js"></script></body>
</html>`;
}
