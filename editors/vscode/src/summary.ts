// A root's status in words.

import type { Plan, Status } from "./protocol";

export function describeEngine(status: Status): string {
  return { terraform: "Terraform", tofu: "OpenTofu", auto: "either engine" }[status.engine];
}

export function describeInputs(status: Status): string {
  if (status.role === "module") {
    return "module, inputs unknown";
  }
  const chosen = status.parameters.filter((parameter) => parameter.isChosen).length;
  const parts = [
    ...(status.preset === null ? [] : [`preset ${status.preset}`]),
    ...(chosen === 0 ? [] : [`${chosen} ${chosen === 1 ? "parameter" : "parameters"}`]),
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
