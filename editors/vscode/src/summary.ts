// A root's status in words.

import { basename } from "node:path";
import { pathOf } from "./documents";
import type { Input, Plan, Status } from "./protocol";

export function describeTemplate(status: Status): string {
  return basename(pathOf(status.root));
}

export function describeEngine(status: Status): string {
  return { terraform: "Terraform", tofu: "OpenTofu", auto: "either engine" }[status.engine];
}

export function describeInputs(status: Status): string {
  if (status.role === "module" && !status.run && !status.variables?.some((it) => it.isChosen)) {
    return "module, inputs unknown";
  }
  const chosen = (inputs: Input[], noun: string): string[] => {
    const count = inputs.filter((input) => input.isChosen).length;
    return count === 0 ? [] : [`${count} ${noun}${count === 1 ? "" : "s"}`];
  };
  const parts = [
    ...(status.preset === null ? [] : [`preset ${status.preset}`]),
    ...(status.run ? [`run ${status.run}`] : []),
    ...chosen(status.parameters, "parameter"),
    ...chosen(status.variables ?? [], "variable"),
    ...status.ownership.filter((it) => it.isChosen).map((it) => `${it.name} ${it.value}`),
  ];
  return parts.join(", ") || "defaults";
}

export function describePlan(plan: Plan | null): string {
  if (plan === null) {
    return "no plan";
  }
  const name = plan.origin === "local" ? "plan" : "plan file";
  if (plan.isStale) {
    return `${name} out of date`;
  }
  return plan.ageSeconds === null ? name : `${name} ${describeAge(plan.ageSeconds)}`;
}

function describeAge(seconds: number): string {
  const units = [
    [86_400, "d"],
    [3_600, "h"],
    [60, "min"],
  ] as const;
  const unit = units.find(([length]) => seconds >= length);
  return unit ? `${Math.floor(seconds / unit[0])} ${unit[1]} old` : "just made";
}
