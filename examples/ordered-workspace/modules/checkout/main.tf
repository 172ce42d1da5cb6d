terraform {
  required_providers {
    coder = {
      source = "coder/coder"
    }
  }
}

variable "agent_id" {
  type = string
}

variable "url" {
  type = string
}

resource "coder_script" "clone" {
  agent_id     = var.agent_id
  display_name = "Clone the repository"
  run_on_start = true
  script       = "test -d ~/project || git clone ${var.url} ~/project"
}
