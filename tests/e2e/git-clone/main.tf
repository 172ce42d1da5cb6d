# The editors' tests publish this module on their registry as coder/git-clone/coder.

terraform {
  required_providers {
    coder = { source = "coder/coder" }
  }
}

variable "agent_id" {
  type = string
}

variable "url" {
  type = string
}

resource "coder_script" "fetch" {
  agent_id     = var.agent_id
  display_name = "Fetch the repository"
  run_on_start = true
  script       = "test -d project || git clone '${var.url}' project"
}
