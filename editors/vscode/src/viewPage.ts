// The page of a view, and the messages that pass to and from it.

import type { Location } from "vscode-languageclient";
import type { Form, Order } from "./protocol";

export interface View {
  /** That of its bundles, and the end of its type. */
  name: "order" | "form";
  title: string;
}

export interface Notice {
  kind: "notice";
  text: string;
}

export interface OrderContent {
  kind: "order";
  name: string;
  inputs: string;
  order: Order;
}

export interface FormContent {
  kind: "form";
  name: string;
  /** The number of the last change that the form reflects. */
  serial: number;
  form: Form;
}

/** Null stands for the default. `sets` names the parameters to which the preset gives a value. */
export type Change =
  | { kind: "parameters" | "ownership"; name: string; value: string | null }
  | { kind: "preset"; name: string | null; sets: string[] }
  | { kind: "reset" };

export type FromView =
  | { kind: "ready" }
  | { kind: "open"; location: Location }
  | { kind: "change"; root: string; serial: number; change: Change };

/** `assets` is the URL of the bundle's folder, and `source` what a policy must allow to reach it. */
export function viewPage({ name, title }: View, assets: string, source: string): string {
  const policy = `default-src 'none'; script-src ${source}; style-src ${source}; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'`;
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<link rel="stylesheet" href="${assets}/${name}.css">
<title>${title}</title>
</head>
<body><script src="${assets}/${name}.js"></script></body>
</html>`;
}
