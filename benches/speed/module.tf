terraform {
  required_providers {
    coder = { source = "coder/coder" }
  }
}

variable "agent_id" {
  type = string
}

variable "name" {
  type = string
}

variable "port" {
  type = number
}

resource "coder_script" "install" {
  agent_id     = var.agent_id
  display_name = "Install ${var.name}"
  run_on_start = true
  script       = "install-service ${var.name}"
}

resource "coder_script" "serve" {
  agent_id     = var.agent_id
  display_name = "Serve ${var.name}"
  run_on_start = true
  script       = "serve ${var.name} --port ${var.port} &"
}

resource "coder_app" "service" {
  agent_id = var.agent_id
  slug     = var.name
  url      = "http://localhost:${var.port}"
}

data "coder_script_order" "service" {
  rule {
    run   = ["coder_script.serve"]
    after = ["coder_script.install"]
  }
}
